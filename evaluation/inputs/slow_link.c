/* slow_link DELAY_S NAMESPACE NAMESPACE: a cable between two network namespaces, each named by its
 * /proc/PID/ns/net. Each gets a device "wire", and frames arrive that much later. Many kernels have
 * no netem to do this. */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { FRAME_BYTES = 65536, SLOTS = 256 };

typedef struct {
    int from, to;
    size_t first, end;
    struct frame {
        double due_s;
        size_t size;
        char bytes[FRAME_BYTES];
    } frames[SLOTS];
} direction;

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int device_create(const char *namespace)
{
    int space = open(namespace, O_RDONLY);
    if (space < 0 || setns(space, CLONE_NEWNET) != 0)
        err(1, "%s", namespace);
    struct ifreq request = {.ifr_name = "wire", .ifr_flags = IFF_TAP | IFF_NO_PI};
    int device = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
    if (device < 0 || ioctl(device, TUNSETIFF, &request) != 0)
        err(1, "/dev/net/tun");
    return device;
}

/* Takes in what has come and hands on what is due. Returns when the next frame is. */
static double frames_move(direction *way, double delay_s)
{
    while (way->end - way->first < SLOTS) {
        struct frame *frame = &way->frames[way->end % SLOTS];
        ssize_t size = read(way->from, frame->bytes, FRAME_BYTES);
        if (size <= 0)
            break;
        frame->size = (size_t)size;
        frame->due_s = now_s() + delay_s;
        way->end++;
    }
    for (; way->first < way->end; way->first++) {
        const struct frame *frame = &way->frames[way->first % SLOTS];
        if (frame->due_s > now_s())
            return frame->due_s;
        if (write(way->to, frame->bytes, frame->size) < 0 && errno != EIO) /* the end is not up */
            err(1, "writing a frame");
    }
    way->first = way->end = 0; /* keeps to memory that is in the caches */
    return now_s() + 1;
}

int main(int argc, char **argv)
{
    static direction ways[2];
    if (argc != 4)
        errx(2, "usage: slow_link DELAY_S NAMESPACE NAMESPACE");
    double delay_s = strtod(argv[1], NULL);
    struct pollfd devices[2];
    for (int i = 0; i < 2; i++) {
        devices[i] = (struct pollfd){.fd = device_create(argv[2 + i]), .events = POLLIN};
        ways[i].from = ways[!i].to = devices[i].fd;
    }
    /* Ranks spin on every core, and the cable must not wait its turn behind them. */
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) != 0)
        err(1, "real-time priority");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    puts("ready");
    fflush(stdout);
    for (;;) {
        double due_s[2];
        for (int i = 0; i < 2; i++) {
            due_s[i] = frames_move(&ways[i], delay_s);
            devices[i].events = ways[i].end - ways[i].first < SLOTS ? POLLIN : 0;
        }
        double wait_s = (due_s[0] < due_s[1] ? due_s[0] : due_s[1]) - now_s();
        if (wait_s > 0)
            ppoll(devices, 2,
                  &(struct timespec){0, wait_s < 0.5 ? (long)(1e9 * wait_s) : 500000000}, NULL);
    }
}
