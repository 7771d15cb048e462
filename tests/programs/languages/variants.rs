// Enums whose variants have fields in the same bytes.
use std::hint::black_box;
use std::ptr::{read_volatile, write_volatile};

pub struct Span { pub from: u64, pub to: u64 }
pub enum Op { Add(u64), Sub(u64), Mul(u64), Xor(u64), Shl(u64) }
pub enum Part { Head(Span), Tail(Span) }
pub struct Item { pub weight: u64, pub part: Part }
#[repr(u64)]
pub enum State { Old(u64), New(u64) }

#[inline(never)]
fn get(number: &u64) -> u64 {
    unsafe { read_volatile(number) }
}

// This match becomes a jump table.
#[inline(never)]
fn kernel_ops(ops: &[Op]) -> u64 {
    let mut sum = 1u64;
    for op in ops {
        sum = match op {
            Op::Add(n) => sum.wrapping_add(get(n)),
            Op::Sub(n) => sum.wrapping_sub(get(n)),
            Op::Mul(n) => sum.wrapping_mul(get(n)),
            Op::Xor(n) => sum ^ get(n),
            Op::Shl(n) => sum << (get(n) & 1),
        }
    }
    sum
}

#[inline(never)]
fn kernel_item(item: &Item) -> u64 {
    match &item.part { Part::Head(span) => get(&span.from), Part::Tail(span) => get(&span.to) + 1 }
}

#[inline(never)]
fn renew(state: &mut State) -> &u64 {
    let tag = state as *mut State as *mut u64;
    unsafe { write_volatile(tag, 1) };
    unsafe { &*tag.add(1) }
}

// The second load is of another variant than the tag that was tested.
#[inline(never)]
fn kernel_change(state: &mut State) -> u64 {
    let old = if let State::Old(n) = state { get(n) } else { 0 };
    old + get(renew(state))
}

pub enum Slot { Free(u64), Used(Span) }

#[inline(never)]
fn kernel_slots(slots: &[Slot]) -> u64 {
    slots.iter().map(|slot| if let Slot::Used(span) = slot { get(&span.from) } else { 0 }).sum()
}

fn main() {
    let slots: Vec<_> = (0..20).map(|to| Slot::Used(Span { from: 1, to })).collect();
    black_box(kernel_slots(black_box(&slots)));
    let mut ops = Vec::new();
    for (count, make) in [Op::Add, Op::Sub, Op::Mul, Op::Xor, Op::Shl].iter().enumerate() {
        ops.extend((0..10 * count as u64).map(make));
    }
    black_box(kernel_ops(black_box(&ops)));
    for i in 0..10 {
        let span = Span { from: 1, to: 2 };
        let item = Item { weight: 0, part: if i < 3 { Part::Head(span) } else { Part::Tail(span) } };
        black_box(kernel_item(black_box(&Box::new(item))));
    }
    black_box(kernel_change(black_box(&mut Box::new(State::Old(0)))));
}
