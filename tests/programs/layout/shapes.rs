// An enum, a HashMap, and structs whose order is the compiler's and the programmer's.
use std::collections::HashMap;
use std::hint::black_box;
use std::ptr::read_volatile;

pub enum Shape { Circle { r: f64 }, Rect { w: f64, h: f64 } }
pub struct Free { pub a: u64, pub gap: [u64; 14], pub b: u64 }
#[repr(C)]
pub struct Fixed { pub a: u8, pub gap: [u64; 14], pub b: u64 }

#[inline(never)]
fn kernel(shapes: &[Shape; 100], free: &[Free; 10], fixed: &[Fixed; 10]) -> f64 {
    let mut sum = 0.0;
    for shape in shapes {
        sum += match shape { Shape::Circle { r } => *r, Shape::Rect { w, h } => w * h }
    }
    for i in 0..10 {
        sum += unsafe { read_volatile(&free[i].a) + read_volatile(&free[i].b) } as f64;
        sum += unsafe { read_volatile(&fixed[i].a) as u64 + read_volatile(&fixed[i].b) } as f64;
    }
    sum
}

pub struct Account { pub balance: u64, pub visits: u32 }

#[inline(never)]
fn total(maps: &[HashMap<u64, Account>]) -> u64 {
    maps.iter().flat_map(|map| map.values()).map(|account| unsafe { read_volatile(&account.balance) }).sum()
}

const FREE: Free = Free { a: 0, gap: [0; 14], b: 0 };
const FIXED: Fixed = Fixed { a: 0, gap: [0; 14], b: 0 };
static FREE_ONES: [Free; 10] = [FREE; 10];
static FIXED_ONES: [Fixed; 10] = [FIXED; 10];

fn main() {
    let shape = |i| if i % 2 == 0 { Shape::Circle { r: 1.0 } } else { Shape::Rect { w: 1.0, h: 2.0 } };
    let shapes: Vec<Shape> = (0..100).map(shape).collect();
    let shapes = black_box(&shapes[..]).try_into().unwrap();
    black_box(kernel(shapes, black_box(&FREE_ONES), black_box(&FIXED_ONES)));
    let mut maps = [HashMap::new(), HashMap::new()];
    for key in 0..110 {
        maps[(key < 10) as usize].insert(key, Account { balance: key, visits: 0 });
    }
    black_box(total(black_box(&maps)));
}
