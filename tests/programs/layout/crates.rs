// Uses a struct of its own and one of another crate alike.
struct Mine {
    used: u64,
    _gap: [u64; 15],
}

#[inline(never)]
fn kernel(theirs: &[theirs::Theirs], mine: &[Mine]) -> u64 {
    theirs.iter().zip(mine).map(|(a, b)| a.used + b.used).sum()
}

fn main() {
    let mine: Vec<Mine> = (0..100).map(|used| Mine { used, _gap: [0; 15] }).collect();
    let theirs = theirs::make();
    println!("{}", kernel(&theirs, &mine));
}
