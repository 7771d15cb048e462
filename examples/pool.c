/* A pool of threads brightens each frame, so --func frame_begin would see none of the work. */
#include <pthread.h>
#include <stdio.h>

enum { WORKERS = 4, PIXELS = 1024, FRAMES = 3 };

static float image[WORKERS][PIXELS];
static pthread_barrier_t barrier;

__attribute__((noinline)) void brighten(float *pixels)
{
    for (int i = 0; i < PIXELS; i++)
        pixels[i] = pixels[i] * 1.5F + 1;
}

static void *work(void *pixels)
{
    for (;;) {
        pthread_barrier_wait(&barrier);
        brighten(pixels);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

__attribute__((noinline)) void frame_begin(void)
{
    pthread_barrier_wait(&barrier);
}

__attribute__((noinline)) void frame_end(int frame)
{
    printf("frame %d: %g\n", frame, (double)image[0][0]);
}

int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, WORKERS + 1);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&thread, NULL, work, image[i]);
    for (int frame = 0; frame < FRAMES; frame++) {
        frame_begin();
        pthread_barrier_wait(&barrier);
        frame_end(frame);
    }
    return 0;
}
