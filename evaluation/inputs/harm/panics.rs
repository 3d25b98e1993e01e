// Threads that sort, half of which unwind from a panic.
fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let work = |k: u64| {
        let mut values: Vec<u64> = (0..500_000).map(|i| i * i * k % 1_000_003).collect();
        values.sort();
        assert!(k % 2 == 0);
        values[1000]
    };
    let threads: Vec<_> = (1..9).map(|k| std::thread::spawn(move || work(k))).collect();
    for thread in threads {
        println!("{:?}", thread.join().ok());
    }
}
