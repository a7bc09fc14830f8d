// Each function's name begins with what its loop does. It needs no C library.
#ifdef __x86_64__
#define HINT __builtin_ia32_pause()
#else
#define HINT __asm__ volatile("yield")
#endif

volatile int *flags;

void spin_flag(volatile int *f) { while (!*f); }
void spin_global(int step) { while (flags[1] != step); }
void spin_index(volatile long *f, int rank, int step) { while (f[8 * (1 - rank)] < step); }
void spin_byte(volatile char *f, char step) { while (*f != step); }
void spin_bit(volatile unsigned *f, int bit) { while (!(*f & 1u << bit)); }
void spin_double(volatile double *f, double time) { while (*f < time); }
void spin_both(volatile int *f, int step) { while (f[0] < step || f[16] < step); }
void spin_either(volatile int *f, int step) { while (f[0] < step && !f[16]); }
void spin_atomic(int *f, int step) { while (__atomic_load_n(f, __ATOMIC_ACQUIRE) < step); }
void spin_fence(int *f, int step) { while (*f < step) __sync_synchronize(); }
long spin_counted(volatile int *f) { long n = 0; while (!*f) { n++; HINT; } return n; }

long spins;
double now(void);
static __attribute__((noinline)) int part_get(volatile int *f) { return *f; }

long idle_count(volatile int *f) { long n = 0; while (!*f) n++; return n; }
void idle_global(volatile int *f) { while (!*f) spins++; }
void idle_clock(volatile int *f, double limit) { for (double start = now(); !*f && now() - start < limit;); }
void idle_call(volatile int *f) { while (!part_get(f)); }
void idle_exchange(int *lock) { while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE)); }
void idle_swap(int *lock) { while (!__sync_bool_compare_and_swap(lock, 0, 1)); }
void idle_delay(long n) { for (volatile long i = 0; i < n; i++); }
void idle_limit(volatile long *n) { for (long i = 0; i < *n; i++); }
void idle_down(volatile int *count) { while (--*count); }
void idle_tickets(long *next, long n) { while (__atomic_fetch_add(next, 1, __ATOMIC_RELAXED) < n); }
long idle_scan(volatile int *f, int n) {
    for (long rounds = 0;; rounds++) {
        int all = 1;
        for (int i = 0; i < n; i++) all &= f[i];
        if (all) return rounds;
    }
}

struct node { struct node *next; };
struct node *read_chase(struct node *n) { while (n->next) n = n->next; return n; }
int read_root(int *parent, int i) { while (parent[i] != i) i = parent[i]; return i; }
int read_find(int *a, int x) { int i = 0; while (a[i] != x) i++; return i; }
volatile char *read_length(volatile char *s) { while (*s) s++; return s; }
int read_search(int *a, int n, int x) {
    int low = 0;
    while (low < n) {
        int middle = (low + n) / 2;
        if (a[middle] < x) low = middle + 1; else n = middle;
    }
    return low;
}

double work_sum(double *a, int n) { double s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
double work_grow(double x, volatile double *limit) { while (x < *limit) x = x * 1.001; return x; }
double work_fused(double x, int n) { while (n--) x = x * 1.001 + 1e-9; return x; }
int work_gcd(int a, int b) { while (b) { int rest = a % b; a = b, b = rest; } return a; }
void work_tally(int *bins, unsigned char *a, int n) { for (int i = 0; i < n; i++) bins[a[i]]++; }
void work_clear(char *a, long n) { while (n--) *(volatile char *)a++ = 0; }
unsigned work_draw(unsigned x, int n) { while (n--) x = x * 1664525 + 1013904223; return x; }
double work_straight(double x) { return x * x; }

static __attribute__((noinline)) int part_next(int i) { return i + 3; }
void work_through(int *a, int n) { for (int i = 0; i < n; i++) a[i] = part_next(i); }

#define FOUR(x) x x x x
void part_long(volatile int *f) { while (!*f) { FOUR(FOUR(FOUR(f[1]; f[2];))) } }
