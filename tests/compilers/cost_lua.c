/* Work for Lua, which cost.py times: calls, arithmetic, tables and strings. */
#include <lauxlib.h>
#include <lualib.h>

static const char script[] =
    "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
    "assert(fib(19) == 4181)\n"
    "local sieve, primes = {}, 0\n"
    "for i = 2, 8000 do\n"
    "  if not sieve[i] then primes = primes + 1 for j = i, 8000, i do sieve[j] = true end end\n"
    "end\n"
    "assert(primes == 1007)\n"
    "for round = 1, 8 do\n"
    "  local words, index = {}, {}\n"
    "  for i = 1, 60 do words[i] = i * 37 % 61 .. ':' .. ('x'):rep(i % 20) end\n"
    "  table.sort(words)\n"
    "  for key, tail in table.concat(words, ' '):upper():gmatch('(%d+):(X*)') do\n"
    "    index[key] = {length = #tail}\n"
    "  end\n"
    "  assert(index['37'].length == 1)\n"
    "end\n";

int main(void)
{
    lua_State *const lua = luaL_newstate();

    luaL_requiref(lua, LUA_GNAME, luaopen_base, 1);
    luaL_requiref(lua, LUA_STRLIBNAME, luaopen_string, 1);
    luaL_requiref(lua, LUA_TABLIBNAME, luaopen_table, 1);
    return luaL_dostring(lua, script);
}
