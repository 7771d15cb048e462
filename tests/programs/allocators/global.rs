// With --cfg bump it has a global allocator of its own, whose methods --cfg called keeps apart.
#![allow(dead_code, unexpected_cfgs, unknown_lints)]
use std::alloc::{GlobalAlloc, Layout};
use std::ptr::{addr_of_mut, read_volatile, write_volatile};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Bump;
static mut ARENA: [u8; 1 << 16] = [0; 1 << 16];
static USED: AtomicUsize = AtomicUsize::new(0);
static mut LAST_FREED: usize = 0;

unsafe impl GlobalAlloc for Bump {
    #[cfg_attr(called, inline(never))]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let offset = USED.fetch_add(layout.size() + layout.align(), Relaxed);
        let start = (addr_of_mut!(ARENA) as *mut u8).add(offset);
        start.add((start as usize).wrapping_neg() & (layout.align() - 1))
    }

    #[cfg_attr(called, inline(never))]
    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        write_volatile(addr_of_mut!(LAST_FREED), block as usize);
    }
}

#[cfg(bump)]
#[global_allocator]
static ALLOCATOR: Bump = Bump;

#[no_mangle]
#[inline(never)]
pub fn work() {
    for words in 1..=3 {
        let mut block = Vec::<u64>::with_capacity(unsafe { read_volatile(&words) });
        unsafe { write_volatile(block.as_mut_ptr(), 1) };
    }
}

fn main() {
    work()
}
