// Async functions, methods and closures. Each multiplies its own number of times.
use std::future::Future;
use std::hint::black_box;
use std::pin::{pin, Pin};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

macro_rules! multiply {
    ($times:expr) => {{
        let mut x: f64 = black_box(1.0);
        for _ in 0..$times {
            x = black_box(x * 1.001);
        }
    }};
}

// Suspends its caller once.
struct Pause(bool);

impl Future for Pause {
    type Output = ();
    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        match std::mem::replace(&mut self.0, true) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        }
    }
}

async fn job() {
    multiply!(1);
    Pause(false).await;
    multiply!(2);
}

async fn generic<T>(value: T) {
    black_box(value);
    multiply!(4);
}

struct Filter<T>(T);

impl<T> Filter<T> {
    async fn run(&self) {
        multiply!(5);
    }
}

trait Step {
    fn step(&self);
}

impl Step for Filter<u8> {
    #[inline(never)]
    fn step(&self) {
        multiply!(6);
    }
}

#[inline(never)]
fn boxed() -> Pin<Box<dyn Future<Output = ()>>> {
    Box::pin(async { multiply!(7) })
}

// The closure is a function of its own, which is called after this one has returned.
#[inline(never)]
fn make_closure() -> Box<dyn Fn()> {
    multiply!(9);
    Box::new(|| multiply!(100))
}

struct Idle;

impl Wake for Idle {
    fn wake(self: Arc<Self>) {}
}

#[inline(never)]
fn finish(mut task: Pin<&mut dyn Future<Output = ()>>) {
    let waker = Waker::from(Arc::new(Idle));
    let mut context = Context::from_waker(&waker);
    while black_box(&mut task).as_mut().poll(&mut context).is_pending() {}
}

fn main() {
    finish(pin!(job()));
    finish(pin!(generic(1u8)));
    finish(pin!(generic(1i64)));
    finish(pin!(Filter(1u8).run()));
    finish(boxed().as_mut());
    black_box(Filter(1u8)).step();
    black_box(make_closure())();
}
