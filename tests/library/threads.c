/* Threads with a client each ship a large file of their own, all at once, and get it back. Another
 * thread interrupts a call. */
#include "require.h"

#include <pthread.h>
#include <semaphore.h>
#include <shoal.h>
#include <string.h>

#define THREADS 4
#define FILE_BYTES (3L << 20)

typedef struct {
    char letter; /* names the thread's files, and fills them */
    pthread_barrier_t *start;
} shipper;

static void write_input(const char *path, char letter)
{
    FILE *file = fopen(path, "w");
    REQUIRE(file);
    for (long i = 0; i < FILE_BYTES; i++)
        putc_unlocked(letter, file);
    REQUIRE(fclose(file) == 0);
}

static void check_output(const char *path, char letter)
{
    FILE *file = fopen(path, "r");
    REQUIRE(file);
    long count = 0;
    while (getc_unlocked(file) == letter)
        count++;
    REQUIRE(count == FILE_BYTES && feof(file));
    fclose(file);
}

static void *ship(void *data)
{
    const shipper *self = data;
    char input[] = "?.in";
    char output[] = "?.out";
    input[0] = output[0] = self->letter;
    write_input(input, self->letter);
    shoal_client *client = shoal_open(&(shoal_options){.start_agent = true});
    shoal_job job = {.command = WORDS("cp", input, output), .inputs = WORDS(input)};
    shoal_id id;
    shoal_status status;
    pthread_barrier_wait(self->start);
    REQUIRE(shoal_submit(client, &job, &id) == SHOAL_OK);
    REQUIRE(shoal_follow(client, id.text, NULL, &status) == SHOAL_OK);
    REQUIRE(status.state == SHOAL_JOB_SUCCEEDED && !status.awaits_delivery);
    check_output(output, self->letter);
    shoal_close(client);
    return NULL;
}

static void ship_at_once(void)
{
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    pthread_t threads[THREADS];
    shipper shippers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        shippers[i] = (shipper){.letter = (char)('a' + i), .start = &start};
        REQUIRE(pthread_create(&threads[i], NULL, ship, &shippers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static bool post_if_running(void *running, const shoal_status *status)
{
    return !status->running || sem_post(running) == 0;
}

typedef struct {
    shoal_client *client;
    sem_t running;
    shoal_code code;
} following_thread;

static void *follow(void *data)
{
    following_thread *self = data;
    shoal_reader reader = {.on_status = post_if_running, .data = &self->running};
    self->code = shoal_follow(self->client, "sleeper", &reader, NULL);
    return NULL;
}

static void interrupt_one_client(void)
{
    shoal_client *own = shoal_open(NULL);
    shoal_job job = {.command = WORDS("sleep", "600"), .name = "sleeper"};
    REQUIRE(shoal_submit(own, &job, NULL) == SHOAL_OK);
    following_thread other = {.client = shoal_open(NULL)};
    sem_init(&other.running, 0, 0);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, follow, &other) == 0);
    sem_wait(&other.running);
    shoal_interrupt(other.client);
    shoal_status status;
    REQUIRE(shoal_get_status(own, "sleeper", &status) == SHOAL_OK);
    pthread_join(thread, NULL);
    REQUIRE(other.code == SHOAL_INTERRUPTED && strcmp(shoal_message(own), "") == 0);
    REQUIRE(shoal_get_status(other.client, "sleeper", &status) == SHOAL_OK);
    REQUIRE(status.state == SHOAL_JOB_RUNNING);
    REQUIRE(shoal_cancel(other.client, "sleeper") == SHOAL_OK);
    shoal_close(other.client);
    shoal_close(own);
}

int main(void)
{
    ship_at_once();
    interrupt_one_client();
    return 0;
}
