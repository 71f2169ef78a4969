// Threads, maps, sorting, formatting and allocation.
use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

fn fibonacci(n: usize) -> usize {
    if n < 2 {
        n
    } else {
        fibonacci(n - 1) + fibonacci(n - 2)
    }
}

fn round() -> usize {
    let mut records: Vec<_> = (0..20000).map(|i| (i * 7919 % 20000, format!("item-{}", i))).collect();
    records.sort();
    let by_name: HashMap<_, _> = records.iter().map(|(id, name)| (name.clone(), *id)).collect();
    let by_id: BTreeMap<_, _> = records.into_iter().collect();
    fibonacci(28 + (by_name.len() + by_id.len()) % 2)
}

fn main() {
    let seconds: f64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let start = Instant::now();
    while start.elapsed().as_secs_f64() < seconds {
        let worker = std::thread::spawn(round);
        assert_eq!(round(), worker.join().unwrap());
    }
}
