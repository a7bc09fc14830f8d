// Lists the process's memory. It reads /proc instead of asking the dynamic loader, whose lock a fork of the program could inherit.
#include "sampler.h"

bool each_mapping(void (*visit)(const struct mapping *)) {
    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    static char text[2 * PATH_MAX];
    size_t held = 0;
    for (ssize_t size; (size = read(fd, text + held, sizeof text - held)) > 0;) {
        char *line = text, *end = text + held + size;
        for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
            *newline = '\0';
            struct mapping m;
            int path = 0;
            if (sscanf(line, "%lx-%lx %4s %lx %*s %lu %n", &m.start, &m.end, m.permissions, &m.offset, &m.inode, &path) != 5) continue;
            m.path = line + path;
            visit(&m);
        }
        held = end - line;
        memmove(text, line, held);
    }
    close(fd);
    return true;
}
