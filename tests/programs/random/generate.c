/* Prints a random assembly program, the same for the same arguments. grammar.txt has the syntax.
 *
 *     generate GRAMMAR SEED [CPU_FEATURE]...
 */
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { REGISTERS = 15, WIDTHS = 4, NAMED_REGISTERS = 4, MAX_DEPTH = 2 };

typedef struct {
    GString *text;
    bool has_scope, nests;
} Alternative;

typedef struct {
    GHashTable *rules; /* a name → GPtrArray of Alternative */
    GRand *random;
    int scopes;
} Generator;

typedef struct {
    int registers[REGISTERS];
    int width, number, depth;
} Scope;

static const char *const register_names[REGISTERS][WIDTHS] = {
    {"al", "ax", "eax", "rax"},      {"cl", "cx", "ecx", "rcx"},
    {"dl", "dx", "edx", "rdx"},      {"bl", "bx", "ebx", "rbx"},
    {"bpl", "bp", "ebp", "rbp"},     {"sil", "si", "esi", "rsi"},
    {"dil", "di", "edi", "rdi"},     {"r8b", "r8w", "r8d", "r8"},
    {"r9b", "r9w", "r9d", "r9"},     {"r10b", "r10w", "r10d", "r10"},
    {"r11b", "r11w", "r11d", "r11"}, {"r12b", "r12w", "r12d", "r12"},
    {"r13b", "r13w", "r13d", "r13"}, {"r14b", "r14w", "r14d", "r14"},
    {"r15b", "r15w", "r15d", "r15"},
};
static const char *const pointer_names[WIDTHS] = {"byte ptr", "word ptr", "dword ptr", "qword ptr"};

static void expand(Generator *generator, const Scope *scope, const char *text);

static int pick(Generator *generator, int least, int most)
{
    return g_rand_int_range(generator->random, least, most + 1);
}

static void add_alternative(Generator *generator, const char *name, Alternative alternative)
{
    if (!g_hash_table_contains(generator->rules, name))
        g_hash_table_insert(generator->rules, g_strdup(name), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(generator->rules, name),
                    g_memdup2(&alternative, sizeof alternative));
}

/* Returns the text that indented lines go on to fill. */
static GString *read_heading(Generator *generator, char *line, const char *const *features)
{
    char *mark = line + strcspn(line, ":=");
    const bool has_scope = *mark == ':';
    if (!*mark)
        g_error("no ':' or '=' in '%s'", line);
    *mark = '\0';
    Alternative alternative = {g_string_new(has_scope ? "" : g_strstrip(mark + 1)), has_scope};
    g_auto(GStrv) conditions = g_strsplit(has_scope ? g_strstrip(mark + 1) : "", " ", -1);
    for (char **condition = conditions; *condition; condition++) {
        if (g_str_equal(*condition, "nests"))
            alternative.nests = true;
        else if (!g_strv_contains(features, *condition))
            return alternative.text;
    }
    add_alternative(generator, g_strstrip(line), alternative);
    return alternative.text;
}

static void read_grammar(Generator *generator, const char *path, const char *const *features)
{
    g_autofree char *contents = NULL;
    if (!g_file_get_contents(path, &contents, NULL, NULL))
        g_error("cannot read %s", path);
    g_auto(GStrv) lines = g_strsplit(contents, "\n", -1);
    GString *text = NULL;
    for (char **line = lines; *line; line++) {
        if (**line == ' ' && text)
            g_string_append_printf(text, "\n%s", *line);
        else if (**line && **line != '#')
            text = read_heading(generator, *line, features);
    }
}

static Scope new_scope(Generator *generator, int depth)
{
    Scope scope = {.width = pick(generator, 0, WIDTHS - 1), ++generator->scopes, depth};
    for (int i = 0; i < REGISTERS; i++) {
        const int other = pick(generator, 0, i);
        scope.registers[i] = scope.registers[other];
        scope.registers[other] = i;
    }
    return scope;
}

static void expand_rule(Generator *generator, const Scope *scope, const char *name)
{
    const GPtrArray *alternatives = g_hash_table_lookup(generator->rules, name);
    if (!alternatives)
        g_error("no rule '%s'", name);
    const Alternative *chosen;
    do
        chosen = alternatives->pdata[pick(generator, 0, (int)alternatives->len - 1)];
    while (chosen->nests && scope->depth == MAX_DEPTH);
    const Scope inner =
        chosen->has_scope ? new_scope(generator, scope->depth + chosen->nests) : *scope;
    expand(generator, &inner, chosen->text->str);
}

/* The first of `marks` outside angle brackets, or the end of the text. */
static const char *find_outside(const char *text, const char *marks)
{
    for (int level = 0; *text && (level > 0 || !strchr(marks, *text)); text++)
        level += (*text == '<') - (*text == '>');
    return text;
}

static void expand_choice(Generator *generator, const Scope *scope, const char *text)
{
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);
    for (const char *end = text; *end; text = end + 1) {
        end = find_outside(text, "|");
        g_ptr_array_add(options, g_strndup(text, (size_t)(end - text)));
    }
    expand(generator, scope, options->pdata[pick(generator, 0, (int)options->len - 1)]);
}

/* NULL if `name` is no register. */
static const char *register_name(const Scope *scope, const char *name)
{
    static const char *const suffixes[WIDTHS + 1] = {"8", "16", "32", "", "w"};
    const int letter = name[0] - 'a';
    for (int i = 0; letter >= 0 && letter < NAMED_REGISTERS && i <= WIDTHS; i++)
        if (g_str_equal(name + 1, suffixes[i]))
            return register_names[scope->registers[letter]][i < WIDTHS ? i : scope->width];
    return NULL;
}

static void expand_placeholder(Generator *generator, const Scope *scope, const char *text)
{
    char name[32];
    int least, most;
    if (*find_outside(text, "|"))
        expand_choice(generator, scope, text);
    else if (sscanf(text, "%d..%d", &least, &most) == 2)
        printf("%d", pick(generator, least, most));
    else if (sscanf(text, "%31[a-z_]*%d..%d", name, &least, &most) == 3)
        for (int count = pick(generator, least, most); count > 0; count--)
            expand_rule(generator, scope, name);
    else if (register_name(scope, text))
        fputs(register_name(scope, text), stdout);
    else if (g_str_equal(text, "ptr"))
        fputs(pointer_names[scope->width], stdout);
    else if (g_str_equal(text, "n") || g_str_equal(text, "depth"))
        printf("%d", text[0] == 'n' ? scope->number : scope->depth);
    else
        expand_rule(generator, scope, text);
}

static void expand(Generator *generator, const Scope *scope, const char *text)
{
    for (; *text; text++) {
        if (*text != '<') {
            putchar(*text);
            continue;
        }
        const char *end = find_outside(text + 1, ">");
        if (!*end)
            g_error("no '>' in '%s'", text);
        g_autofree char *placeholder = g_strndup(text + 1, (size_t)(end - text - 1));
        expand_placeholder(generator, scope, placeholder);
        text = end;
    }
}

int main(int argc, char **argv)
{
    guint64 seed;
    if (argc < 3 || !g_ascii_string_to_unsigned(argv[2], 10, 0, G_MAXUINT32, &seed, NULL)) {
        fputs("usage: generate GRAMMAR SEED [CPU_FEATURE]...\n", stderr);
        return 2;
    }
    Generator generator = {g_hash_table_new(g_str_hash, g_str_equal),
                           g_rand_new_with_seed((guint32)seed)};
    read_grammar(&generator, argv[1], (const char *const *)argv + 3);
    for (char **feature = argv + 3; *feature; feature++)
        printf("    .set has_%s, 1\n", *feature);
    expand(&generator, &(Scope){0}, "<program>\n");
    return 0;
}
