use std::hint::black_box;

#[inline(never)]
fn product(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(a, b)| a * b).sum()
}

#[inline(never)]
fn give_up(x: &[f64]) {
    std::panic::resume_unwind(Box::new(x.len()));
}

fn main() {
    let x = black_box(vec![2.0; 50]);
    let total = std::thread::scope(|scope| scope.spawn(|| product(&x, &x)).join().unwrap());
    assert!(std::panic::catch_unwind(|| give_up(&x)).is_err());
    println!("{total}");
}
