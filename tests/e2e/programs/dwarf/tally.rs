mod counting {
    pub struct Tally(pub u64);

    impl Tally {
        #[inline(always)]
        pub fn add(&mut self, value: u64) {
            unsafe { std::ptr::write_volatile(&mut self.0, self.0 ^ value) }
        }
    }

    #[inline(never)]
    pub fn total<I: Iterator<Item = u64>>(values: I) -> u64 {
        let mut tally = Tally(0);
        values.for_each(|value| tally.add(value));
        tally.0
    }
}

fn main() {
    let count = std::env::args().count() as u64;
    println!("{}", counting::total((0..count * 100).filter(|value| value % 3 == 0)));
}
