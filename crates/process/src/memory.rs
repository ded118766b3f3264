//! Gives freed memory back to the system.
//!
//! glibc's allocator keeps the room of the first lists, and of a fleet's release, for as long as one live allocation
//! lies above it. Other allocators give it back by themselves.

/// Starts a task that does so every few seconds.
pub fn keep_trimmed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    tokio::spawn(async {
        loop {
            tokio::time::sleep(std::time::Duration::from_secs(5)).await;
            #[expect(unsafe_code, reason = "malloc_trim takes no pointer, and locks the heap itself")]
            let _released = unsafe { libc::malloc_trim(0) };
        }
    });
}
