// A struct in a Box, which an unoptimised build allocates as bytes.
use std::hint::black_box;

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

fn main() {
    let mut first = Box::new(Body { mass: 0.0, id: 0 });
    let mut second = Box::new(Body { mass: 0.0, id: 0 });
    bump(black_box(&mut first));
    weigh(black_box(&mut second));
    black_box((&first, &second));
}
