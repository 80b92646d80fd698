trait Series {
    fn total(&self, terms: usize) -> f64;
}

struct Roots;

impl Series for Roots {
    #[inline(never)]
    fn total(&self, terms: usize) -> f64 {
        (0..terms).fold(0.0, |sum: f64, i| (sum + i as f64).sqrt())
    }
}

fn main() {
    println!("{}", Roots.total(30_000_000 * std::env::args().count()));
}
