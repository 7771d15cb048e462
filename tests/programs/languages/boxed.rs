// Structs in a Box, an Rc and a Vec, all of which are allocated as bytes.
use std::hint::black_box;
use std::ptr::read_volatile;
use std::rc::Rc;

#[allow(dead_code)]
struct Body {
    mass: f64,
    id: u16,
}

#[inline(never)]
fn bump(body: &mut Body) {
    body.id += 1;
}

// The field is first accessed after a call, through a spilled copy of the pointer.
#[inline(never)]
fn weigh(body: &mut Body) {
    body.mass = black_box(2.0);
}

// These have one size, so the optimiser gives their vectors the same code.
#[repr(C)]
pub struct Left { pub a: u64, pub b: u64 }
#[repr(C)]
pub struct Right { pub c: u64, pub d: u64 }
#[repr(C)]
pub struct Before { pub e: u64, pub f: u64 }
#[repr(C)]
pub struct After { pub g: u64, pub h: u64 }

// No pointer here tells the type.
#[inline(never)]
fn peek(address: usize) -> u64 {
    unsafe { read_volatile(address as *const u64) }
}

#[inline(never)]
fn look(after: &After) -> u64 {
    after.h
}

// The tag of a Result<(), Failure> is kept in the bytes of `text`.
pub struct Failure { pub text: String, pub code: u64 }

#[inline(never)]
fn check(result: &Result<(), Failure>) -> bool {
    match *result { Ok(()) => true, Err(_) => false }
}

#[repr(C)]
pub struct Terms { pub i: u64, pub j: u64 }

#[inline(never)]
fn add_up(sums: &[u64]) -> u64 {
    sums.iter().map(|sum| unsafe { read_volatile(sum) }).sum()
}

fn main() {
    let mut first = Box::new(Body { mass: 0.0, id: 0 });
    let mut second = Box::new(Body { mass: 0.0, id: 0 });
    bump(black_box(&mut first));
    weigh(black_box(&mut second));
    black_box((&first, &second));

    let (mut lefts, mut rights) = (Vec::new(), Vec::new());
    for i in 0..black_box(10) {
        lefts.push(Left { a: i, b: i });
        rights.push(Right { c: i, d: i });
    }
    for i in 0..10 {
        black_box(peek(lefts.as_ptr() as usize + 16 * i) + peek(rights.as_ptr() as usize + 16 * i + 8));
    }
    let shared = Rc::new(Left { a: 0, b: 0 });
    black_box(peek(black_box(&shared.b) as *const u64 as usize));

    let befores = black_box(vec![0; 5].iter().map(|&e| Before { e, f: e }).collect::<Vec<_>>());
    let afters: Vec<_> = befores.into_iter().map(|x| After { g: x.f, h: x.e }).collect();
    black_box(look(black_box(&afters[0])));

    let terms = black_box((0..6).map(|i| Terms { i, j: i }).collect::<Vec<_>>());
    let sums: Vec<u64> = terms.into_iter().map(|x| x.i + x.j).collect();
    black_box(add_up(black_box(&sums)));

    let results: Vec<Result<(), Failure>> = (0..7).map(|_| Ok(())).collect();
    for result in &results {
        black_box(check(black_box(result)));
    }
}
