/* A Lua script that churns tables and strings, and checks all that it builds. */
#include "heap.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

static const char script[] =
    "local function tree(depth, label)\n"
    "  if depth == 0 then return {name = label} end\n"
    "  return {tree(depth - 1, label .. 'l'), tree(depth - 1, label .. 'r'), name = label}\n"
    "end\n"
    "local function count(node, label)\n"
    "  assert(node.name == label)\n"
    "  if not node[1] then return 1 end\n"
    "  return 1 + count(node[1], label .. 'l') + count(node[2], label .. 'r')\n"
    "end\n"
    "local kept, total = {}, 0\n"
    "for round = 1, 300 do\n"
    "  local slot = round * 7 % 8 + 1\n"
    "  if kept[slot] then total = total + count(kept[slot].tree, kept[slot].label) end\n"
    "  kept[slot] = {tree = tree(4, 'r' .. round), label = 'r' .. round}\n"
    "  local words, index = {}, {}\n"
    "  for i = 1, 60 do words[i] = string.format('%03d:%s', i * 37 % 61, ('x'):rep(i % 50)) end\n"
    "  table.sort(words)\n"
    "  local text = table.concat(words, ' ')\n"
    "  for number, tail in text:upper():gmatch('(%d+):(X*)') do index[number] = tail end\n"
    "  for i = 1, 60 do assert(#index[('%03d'):format(i * 37 % 61)] == i % 50) end\n"
    "  local grown = ''\n"
    "  for word in coroutine.wrap(function()\n"
    "    for _, word in ipairs(words) do coroutine.yield(word) end\n"
    "  end) do grown = grown .. word .. ' ' end\n"
    "  assert(grown == text .. ' ' and not pcall(error, {text}))\n"
    "end\n"
    "return total\n";

/* Lua's `dofile` links this. */
int _open(const char *path, int flags, int mode)
{
    (void)path, (void)flags, (void)mode;
    return -1;
}

static void script_churns_tables_and_strings(void)
{
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_COLIBNAME, luaopen_coroutine}};
    lua_State *const lua = luaL_newstate();

    CHECK(lua);
    for (size_t i = 0; i < sizeof libraries / sizeof libraries[0]; i++) {
        luaL_requiref(lua, libraries[i].name, libraries[i].func, 1);
    }

    const bool failed = luaL_dostring(lua, script);
    if (failed) {
        puts(lua_tostring(lua, -1));
    }
    CHECK(!failed);
    CHECK_EQ(lua_tointeger(lua, -1), (300 - 8) * 31);
    lua_close(lua);
}

int main(void)
{
    heap_start(256 << 10);
    RUN(script_churns_tables_and_strings);
    RUN(heap_finish);
    return check_summary();
}
