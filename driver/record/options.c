#include "driver/record/options.h"

const char *const *recorder_option_values(const RecorderOptions *options, const char *name)
{
    for (const OptionValues *values = options->values; values && values->name; values++)
        if (g_str_equal(values->name, name))
            return values->texts;
    return NULL;
}

const char *recorder_option_value(const RecorderOptions *options, const char *name,
                                  const char *otherwise)
{
    const char *last = otherwise;
    for (const char *const *text = recorder_option_values(options, name); text && *text; text++)
        last = *text;
    return last;
}
