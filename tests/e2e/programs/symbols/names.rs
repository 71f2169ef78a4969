mod physics {
    #[inline(never)]
    pub fn advance(value: usize) -> usize {
        value * 3
    }
}

fn main() {
    println!("{}", physics::advance(std::env::args().count()));
}
