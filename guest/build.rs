fn main() {
    // The host puts compiled code in the table of functions.
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        println!("cargo::rustc-link-arg=--export-table");
        // To return to a snapshot, the host resets every global that can change.
        println!("cargo::rustc-link-arg=--export=__stack_pointer");
    }
}
