# The clock and the scheduler, without the GIL, on POSIX and Windows.

cdef extern from * nogil:
    """
    #ifdef _WIN32
    #define WIN32_LEAN_AND_MEAN
    #include <windows.h>
    #define yield_thread SwitchToThread

    /* Sleep() rounds up to the 15.6 ms of the system tick. */
    static void sleep_microseconds(int count) {
        const DWORD high_resolution = 2;  /* not named in the headers of MinGW-w64 10 */
        LARGE_INTEGER due_time = {.QuadPart = -10 * count};  /* relative, in units of 100 ns */
        HANDLE timer = CreateWaitableTimerExW(NULL, NULL, high_resolution, TIMER_ALL_ACCESS);
        if (timer && SetWaitableTimer(timer, &due_time, 0, NULL, NULL, FALSE))
            WaitForSingleObject(timer, INFINITE);
        else
            Sleep(1);
        if (timer) CloseHandle(timer);
    }
    #else
    #include <sched.h>
    #include <time.h>
    #define yield_thread sched_yield

    static void sleep_microseconds(int count) {
        nanosleep(&(struct timespec){.tv_nsec = 1000 * count}, NULL);
    }
    #endif
    """
    void yield_thread()
    void sleep_microseconds(int count)  # less than a second

cdef extern from "Python.h" nogil:
    ctypedef int64_t PyTime_t
    int PyTime_MonotonicRaw(PyTime_t* nanoseconds)


cdef inline double get_monotonic_seconds() noexcept nogil:
    cdef PyTime_t nanoseconds = 0
    PyTime_MonotonicRaw(&nanoseconds)
    return 1e-9 * nanoseconds
