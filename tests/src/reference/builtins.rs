//! The library's `@builtin` functions, each as its documentation says, in the simplest way.

use std::cmp::Ordering;

use super::{
    Evaluator, Step, Stop, json, mapping,
    operators::{clamped, fitted, position},
    trap,
    types::RunType,
    value::{
        Floats,
        Value::{self, Bool, F32, F64, I32, I64, List, Map, Unit},
    },
};

fn order<'p>(a: &Value<'p>, b: &Value<'p>) -> Ordering {
    a.compare(b, Floats::Total).expect("the order is total")
}

fn unknown(name: &str) -> ! {
    panic!("the reference evaluator has no built-in `{name}` for these arguments")
}

impl<'p> Evaluator<'p> {
    pub fn builtin(&mut self, name: &str, types: &[RunType<'p>], args: &[Value<'p>]) -> Step<Value<'p>> {
        let (module, function) = name.split_once('.').unwrap_or(("", name));
        if !matches!(name, "List.len" | "List.item" | "List.own" | "List.take_item" | "String.len" | "String.byte_at") {
            self.spend_on(args)?;
        }
        let result = match module {
            "" | "IO" | "Argv" => self.bare(function, args)?,
            "Task" => args.first().cloned(),
            "List" => self.list(function, args)?,
            "Map" => map(function, args),
            "String" => self.string(function, args)?,
            "I32" | "I64" | "F32" | "F64" => number(function, args),
            "Regex" => self.regex(function, args)?,
            "Base64" | "Hex" | "Sha256" => self.encoding(module, function, args)?,
            "Decimal" => self.decimal(function, args)?,
            "Date" => self.date(function, args)?,
            "Time" => self.time(function, args)?,
            "Json" => match (function, args) {
                ("parse", [Value::String(text)]) => Some(self.parse_json(text)?),
                ("to_string", [value]) => Some(Value::text(&json::write(value, None))),
                ("pretty", [value]) => Some(Value::text(&json::write(value, Some(0)))),
                ("encode", [value]) => Some(Value::text(&mapping::encode(value).ok_or(Stop::Unknown)?)),
                ("decode", [Value::String(text)]) => Some(self.decode_json(&types[0], text)?),
                _ => None,
            },
            "Csv" => match (function, args) {
                ("write", [job]) => Some(self.write_csv(&types[0], job).ok_or(Stop::Unknown)?),
                ("read_part", [Value::String(text), progress, _]) => {
                    Some(self.read_csv(&types[0], text, progress).ok_or(Stop::Unknown)?)
                }
                _ => None,
            },
            _ => None,
        };
        Ok(result.unwrap_or_else(|| unknown(name)))
    }

    /// The externs that the command supplies.
    pub fn host_function(&mut self, name: &str, args: &[Value<'p>]) -> Step<Value<'p>> {
        let builtin = match name {
            "print_i32" | "print_i64" | "print_f32" | "print_f64" | "print_bool" => "println",
            "argv_count" | "argv_arg_len" => name,
            // With no host function to wait for, each task runs to its end at once.
            "enter" | "leave" | "pass" => return Ok(Unit),
            _ => return Err(Stop::Unknown),
        };
        self.builtin(builtin, &[], args)
    }

    fn bare(&mut self, function: &str, args: &[Value<'p>]) -> Step<Option<Value<'p>>> {
        Ok(Some(match (function, args) {
            ("print" | "println" | "eprint" | "eprintln", [value]) => {
                let stream = if function.starts_with('e') { &mut self.stderr } else { &mut self.stdout };
                *stream += &(value.to_text() + if function.ends_with("ln") { "\n" } else { "" });
                Unit
            }
            ("show", [value]) => Value::text(&value.show()),
            ("to_string", [value]) => Value::text(&value.to_text()),
            ("panic", [text]) => return Err(trap(&format!("panic: {}", text.to_text()))),
            ("precedes", [a, b]) => Bool(order(a, b).is_lt()),
            ("abs", [I32(x)]) => I32(fitted(x.overflowing_abs(), false)?),
            ("abs", [I64(x)]) => I64(fitted(x.overflowing_abs(), false)?),
            ("abs", [F32(x)]) => F32(x.abs()),
            ("abs", [F64(x)]) => F64(x.abs()),
            ("abs", [Value::Decimal(x)]) => Value::Decimal(x.abs()),

            ("line_part", _) => {
                let line =
                    self.input.split_once('\n').map(|(line, rest)| (line.strip_suffix('\r').unwrap_or(line), rest));
                self.input_ended = line.is_none();
                let (line, rest) = line.unwrap_or((self.input, ""));
                self.input = rest;
                Value::text(line)
            }
            ("text_part", _) => {
                self.input_ended = true;
                Value::text(std::mem::take(&mut self.input))
            }
            ("ending", _) => I32(if self.input_ended { 2 } else { 0 }),

            ("args", _) => List(self.argv.iter().skip(1).map(|arg| Value::text(arg)).collect()),
            ("argv_count", _) => I32(self.argv.len() as i32),
            ("argv_arg_len", [I32(index)]) => I32(self.argv.get(*index as usize).map_or(-1, |arg| arg.len() as i32)),
            _ => return Ok(None),
        }))
    }

    fn list(&mut self, function: &str, args: &[Value<'p>]) -> Step<Option<Value<'p>>> {
        let changed = |items: &[Value<'p>], change: &dyn Fn(&mut Vec<Value<'p>>)| {
            let mut items = items.to_vec();
            change(&mut items);
            List(items.into())
        };
        Ok(Some(match (function, args) {
            ("len", [List(items)]) => I32(items.len() as i32),
            ("with_capacity", _) => List([].into()),
            ("repeat", [item, I32(count)]) => {
                let count = (*count).max(0) as usize;
                self.spend(count)?;
                List(vec![item.clone(); count].into())
            }
            ("range", [I32(from), I32(to)]) => {
                self.spend((*from..*to).len())?;
                List((*from..*to).map(I32).collect())
            }
            ("set", [List(items), I32(index), item]) => {
                let index = position(*index, items.len())?;
                changed(items, &|items| items[index] = item.clone())
            }
            // It only gives up an item early.
            ("own", [list]) => list.clone(),
            ("item" | "take_item", [List(items), I32(index)]) => items[position(*index, items.len())?].clone(),
            ("push", [List(items), item]) => changed(items, &|items| items.push(item.clone())),
            ("concat", [List(a), List(b)]) => List([&**a, &**b].concat().into()),
            ("slice", [List(items), I32(from), I32(to)]) => List(items[clamped(*from, *to, items.len())].into()),
            ("reverse", [List(items)]) => changed(items, &|items| items.reverse()),
            ("sort", [List(items)]) => changed(items, &|items| items.sort_by(order)),
            ("sort_by_keys", [List(items), List(keys)]) => {
                let mut pairs: Vec<_> = keys.iter().zip(items.iter()).collect();
                pairs.sort_by(|a, b| order(a.0, b.0));
                List(pairs.into_iter().map(|pair| pair.1.clone()).collect())
            }
            _ => return Ok(None),
        }))
    }
}

/// A key that is already there keeps its place, and its first form: `0.0` stays when `-0.0` comes.
pub fn insert<'p>(entries: &mut Vec<(Value<'p>, Value<'p>)>, key: Value<'p>, value: Value<'p>) {
    match entries.iter_mut().find(|entry| entry.0.equals(&key, Floats::Total)) {
        Some(entry) => entry.1 = value,
        None => entries.push((key, value)),
    }
}

fn map<'p>(function: &str, args: &[Value<'p>]) -> Option<Value<'p>> {
    let mut entries = if let Map(entries) = &args[0] { entries.to_vec() } else { Vec::new() };
    match (function, &args[1..]) {
        ("len", []) => return Some(I32(entries.len() as i32)),
        ("keys", []) => return Some(List(entries.into_iter().map(|entry| entry.0).collect())),
        ("values", []) => return Some(List(entries.into_iter().map(|entry| entry.1).collect())),
        ("find", [key]) => {
            return Some(I32(entries
                .iter()
                .position(|entry| entry.0.equals(key, Floats::Total))
                .map_or(-1, |at| at as i32)));
        }
        ("value_at", [I32(entry)]) => return Some(entries.swap_remove(*entry as usize).1),
        ("new" | "with_capacity" | "vacate_at" | "without_values", _) => {}
        ("with_values", [List(values)]) => {
            entries.iter_mut().zip(values.iter()).for_each(|(entry, value)| entry.1 = value.clone());
        }
        ("insert" | "append", [key, value]) => insert(&mut entries, key.clone(), value.clone()),
        ("remove", [key]) => entries.retain(|entry| !entry.0.equals(key, Floats::Total)),
        ("set_at", [I32(entry), value]) => entries[*entry as usize].1 = value.clone(),
        _ => return None,
    }
    Some(Map(entries.into()))
}

fn number<'p>(function: &str, args: &[Value<'p>]) -> Option<Value<'p>> {
    Some(match (function, args) {
        ("and", [I32(a), I32(b)]) => I32(a & b),
        ("and", [I64(a), I64(b)]) => I64(a & b),
        ("or", [I32(a), I32(b)]) => I32(a | b),
        ("or", [I64(a), I64(b)]) => I64(a | b),
        ("xor", [I32(a), I32(b)]) => I32(a ^ b),
        ("xor", [I64(a), I64(b)]) => I64(a ^ b),
        ("shl", [I32(a), I32(count)]) => I32(a << count.rem_euclid(32)),
        ("shl", [I64(a), I64(count)]) => I64(a << count.rem_euclid(64)),
        ("shr", [I32(a), I32(count)]) => I32(a >> count.rem_euclid(32)),
        ("shr", [I64(a), I64(count)]) => I64(a >> count.rem_euclid(64)),
        ("ushr", [I32(a), I32(count)]) => I32((*a as u32 >> count.rem_euclid(32)) as i32),
        ("ushr", [I64(a), I64(count)]) => I64((*a as u64 >> count.rem_euclid(64)) as i64),
        ("count_ones", [I32(a)]) => I32(a.count_ones() as i32),
        ("count_ones", [I64(a)]) => I32(a.count_ones() as i32),
        ("sqrt", [F32(x)]) => F32(x.sqrt()),
        ("fixed", [F64(x), I32(digits)]) => Value::text(&format!("{x:.*}", (*digits).clamp(0, 1074) as usize)),
        // The last bits of these are not fixed by IEEE 754, so they come from the library that the product uses.
        ("pow", [F64(x), F64(y)]) => F64(libm::pow(*x, *y)),
        ("atan2", [F64(y), F64(x)]) => F64(libm::atan2(*y, *x)),
        (_, &[F64(x)]) => F64(match function {
            "sqrt" => x.sqrt(),
            "floor" => x.floor(),
            "ceil" => x.ceil(),
            "round" => x.round(),
            "trunc" => x.trunc(),
            "exp" => libm::exp(x),
            "ln" => libm::log(x),
            "log2" => libm::log2(x),
            "log10" => libm::log10(x),
            "sin" => libm::sin(x),
            "cos" => libm::cos(x),
            "tan" => libm::tan(x),
            "asin" => libm::asin(x),
            "acos" => libm::acos(x),
            "atan" => libm::atan(x),
            _ => return None,
        }),
        _ => return None,
    })
}
