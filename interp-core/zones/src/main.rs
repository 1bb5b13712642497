//! Prints the zone data, for the JavaScript package to carry.

fn main() {
    print!("{}", ephapax_zones::database());
}
