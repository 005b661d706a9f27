/* The process in which a plugin's code runs. */
#ifndef HARNESS_RUN_WORKER_H
#define HARNESS_RUN_WORKER_H

/* Started with this argument alone, the rowcert program is a worker. */
#define WORKER_ARGUMENT "--worker"

int worker_main(void);

#endif
