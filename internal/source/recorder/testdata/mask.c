// Prints its arguments as the recorder stores them.
#include "../c/secrets.h"

int main(int argc, char **argv) {
    static char line[1 << 16];
    for (int i = 1; i < argc; i++) append_argument(line, sizeof line, i > 1 ? argv[i - 1] : "", argv[i]);
    fputs(line + 1, stdout);
}
