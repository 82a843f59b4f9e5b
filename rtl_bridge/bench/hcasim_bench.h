/* Your simulator as master: a bench steps hcasim, and plays the block in one of its slots.
 * docs/rtl-bench.md explains it. Link or load libhcasim_bench.so.
 *
 * The types are those of SystemVerilog's DPI. No call exits, throws or raises a signal. One that is
 * misused changes nothing and returns HCASIM_ERROR, or "" in place of a name; hcasim_message then
 * says why. Any thread may call. A returned string lasts until that thread's next call. */
#ifndef HCASIM_BENCH_H
#define HCASIM_BENCH_H

#ifdef __cplusplus
extern "C" {
#endif

enum hcasim_status {
  HCASIM_ERROR = -1,
  HCASIM_RUNNING = 0,
  /* A run begins: reset the design, and drop what the bench holds. Its time starts at the next
   * step. */
  HCASIM_RESET = 1,
  /* The verdicts, which stand for the exit statuses 0, 1 and 2 of `hcasim run`. */
  HCASIM_PASSED = 2,
  HCASIM_FAILED = 3,
  HCASIM_REFUSED = 4
};

/* No transaction has more bytes. */
enum { HCASIM_MOST_BYTES = 16384 };

/* Starts `hcasim run ARGUMENTS` with the bench in a slot, such as "port" or "doorbell,host=right".
 * Spaces separate the arguments, except inside double quotes. Returns a handle above 0. */
int hcasim_open(const char* slot, const char* arguments);
/* Returns the verdict, which is HCASIM_FAILED if the scenarios have not ended. */
int hcasim_close(int bench);
/* Of this thread's latest error or verdict. For a verdict it is all that the command printed. */
const char* hcasim_message(void);

/* Runs the model up to the bench's time, at which it gets what was sent since the last step.
 * `idle` promises that the bench sends nothing more before it has received something. Returns an
 * hcasim_status. */
int hcasim_step(int bench, unsigned long long picoseconds, int idle);
/* Gives the time before which the model has nothing new, so that an idle bench can skip to it. */
int hcasim_next_time(int bench, unsigned long long* picoseconds);
/* Of this run, for `family_i`: 0 for mlx4 and 1 for mlx5. It is 0 in a slot without that pin. */
int hcasim_family(int bench);

/* Takes the transaction that waits on a channel, or with "" the oldest on any. Returns 1, or 0 if
 * there is none. The next four calls read the one that was taken last. */
int hcasim_receive(int bench, const char* channel);
const char* hcasim_channel(int bench);
/* Copies its bytes, and returns their number. */
int hcasim_data(int bench, void* data, int capacity);
/* The name of each of its fields in turn, from 0; then "". */
const char* hcasim_field(int bench, int index);
int hcasim_get(int bench, const char* field, unsigned long long* value);

/* Sets a field of the next transaction on a channel. Those that are not set are 0. */
int hcasim_set(int bench, const char* channel, const char* field, unsigned long long value);
int hcasim_send(int bench, const char* channel, const void* data, int size);
/* How many that were sent on a channel the model has yet to take: its back-pressure. */
int hcasim_backlog(int bench, const char* channel);

#ifdef __cplusplus
}
#endif

#endif
