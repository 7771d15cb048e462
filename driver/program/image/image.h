/* An Image is the code that the program has loaded now: which module is where, and which code can
 * change. */
#pragma once

#include "driver/program/code.h"
#include "driver/program/image/program_reader.h"

typedef struct Image Image;

Image *image_new(const ImageSource *source, Code *code);
void image_free(Image *image);

/* Adds a copy of `module` to the image, and puts that copy in `loaded`. */
void image_load(Image *image, const Module *module, GPtrArray *loaded);
/* Removes the module at that index of image_modules(), and appends it to `unloaded`. */
void image_unload(Image *image, uint32_t index, GPtrArray *unloaded);
/* Unloads all modules, as an exec does. */
void image_clear(Image *image, GPtrArray *unloaded);

const GPtrArray *image_modules(const Image *image);
/* Code from no file belongs to a module without a binary. */
Module *image_module_at(const Image *image, uint64_t address);
/* Returns whether `address` is fixed code: code from a file, which the program cannot write to. */
bool image_is_fixed(const Image *image, uint64_t address);
/* Notes that the code in a range can change from now on. Returns false if none of it was fixed. */
bool image_unfix(Image *image, uint64_t start, uint64_t end);
bool image_is_system_path(const char *path);

/* Returns the address of `size` unused executable bytes after the end of some module's code, or
 * 0. */
uint64_t image_spare_code(const Image *image, uint64_t size);
uint64_t module_spare_code(const Module *module, uint64_t size);

void image_add_role(Image *image, const Module *module, const Function *function, Role role);
/* Makes every basic block end before `address`. */
void image_add_boundary(Image *image, uint64_t address);

/* Reads as many bytes as a pointer has. */
bool image_read_word(Image *image, uint64_t address, uint64_t *word);

/* Returns a text such as "kernel (app.c:12)", or as much of that as is known. The caller frees
 * it. */
char *image_describe(const Image *image, uint64_t address);
