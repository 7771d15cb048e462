/* The built-in models are the files beside this one, which the assembler copies in. */
#include "reports/models/builtin.h"

#include "reports/models/model.h"
#include "reports/util/embed.h"

EMBED(model_asic_45nm, "reports/models/asic-45nm.model");
EMBED(model_asic_7nm, "reports/models/asic-7nm.model");
EMBED(model_fpga_zynq7, "reports/models/fpga-zynq7.model");
EMBED(model_cortex_m4, "reports/models/cortex-m4.model");

static const struct {
    const char *name, *text;
} builtins[] = {
    {"asic-45nm", model_asic_45nm},
    {"asic-7nm", model_asic_7nm},
    {"fpga-zynq7", model_fpga_zynq7},
    {"cortex-m4", model_cortex_m4},
};

const char *model_builtin_name(uint32_t index)
{
    return index < G_N_ELEMENTS(builtins) ? builtins[index].name : NULL;
}

const char *model_builtin_text(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
        if (g_ascii_strcasecmp(builtins[i].name, name) == 0)
            return builtins[i].text;
    return NULL;
}

char *model_builtin_names(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", builtins[i].name);
    return g_string_free(names, false);
}
