//! Clocks that are chosen by number, CPU times, and the local time.

use std::time::{Duration, SystemTime};

type ClockCall = unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> libc::c_int;

fn nanoseconds(call: ClockCall, clock: i32) -> Option<u64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: both callers pass a function that writes one timespec, and checks the clock.
    let result = unsafe { call(clock, &raw mut time) };
    (result == 0).then(|| time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

/// A clock's time in nanoseconds, if there is such a clock.
pub(crate) fn now(clock: i32) -> Option<u64> {
    nanoseconds(libc::clock_gettime, clock)
}

pub(crate) fn resolution(clock: i32) -> Option<u64> {
    nanoseconds(libc::clock_getres, clock)
}

/// The user and system time of the children that this process has waited for.
pub(crate) fn of_children() -> Option<(Duration, Duration)> {
    // SAFETY: all zeros is a valid `rusage`, and getrusage writes only to the one it is given.
    let (result, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage), usage)
    };
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    (result == 0).then(|| (duration(usage.ru_utime), duration(usage.ru_stime)))
}

/// The local time as digits, from the year down to hundredths of a second.
pub(crate) fn local_digits(time: SystemTime) -> String {
    let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let seconds = since_epoch.as_secs() as libc::time_t;
    // SAFETY: all zeros is a valid `tm`, and localtime_r writes only to the one it is given.
    let libc::tm { tm_year, tm_mon, tm_mday, tm_hour, tm_min, tm_sec, .. } = unsafe {
        let mut fields = std::mem::zeroed();
        libc::localtime_r(&raw const seconds, &raw mut fields);
        fields
    };
    let (year, month, hundredths) = (tm_year + 1900, tm_mon + 1, since_epoch.subsec_millis() / 10);
    format!("{year:04}{month:02}{tm_mday:02}{tm_hour:02}{tm_min:02}{tm_sec:02}{hundredths:02}")
}
