use std::hint::black_box;

#[inline(never)]
fn product(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(a, b)| a * b).sum()
}

fn main() {
    let x = black_box(vec![2.0; 50]);
    let total = std::thread::scope(|scope| scope.spawn(|| product(&x, &x)).join().unwrap());
    println!("{total}");
}
