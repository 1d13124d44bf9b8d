/* Work for cJSON, which cost.py times. */
#include <cJSON.h>
#include <stdlib.h>

static const char text[] =
    "{\"device\": \"sensor-17\", \"online\": true, \"owner\": null, \"note\": \"a \\\"quoted\\\" "
    "word\", \"channels\": [{\"name\": \"temperature\", \"unit\": \"\\u00b0C\", \"limits\": [-40, "
    "125]}, {\"name\": \"humidity\", \"unit\": \"per cent\", \"tags\": [\"indoor\", \"slow\"]}]}";

int main(void)
{
    for (int round = 0; round < 200; round++) {
        cJSON *const first = cJSON_Parse(text);
        char *const printed = cJSON_Print(first);
        cJSON *const second = cJSON_Parse(printed);

        if (!cJSON_Compare(first, second, 1)) {
            return 1;
        }
        cJSON_Delete(first);
        cJSON_Delete(second);
        free(printed);
    }
    return 0;
}
