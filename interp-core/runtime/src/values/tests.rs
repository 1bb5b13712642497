use alloc::{
    format,
    string::{String, ToString},
    vec,
    vec::Vec,
};

use super::{
    Relation, collect_handles, compare,
    json::{Boundary, from_json, to_json},
    map::{Column, Map},
    show, show_shortened,
};
use crate::{
    bytecode::{
        FieldShape, Linearity, Repr, Shape, ShapeId, Style, VariantShape,
        value::{CellLayout, Storage},
    },
    execution::fixture::{Fixture, seeded},
};

const I32: ShapeId = ShapeId(0);
const F64: ShapeId = ShapeId(1);
const STRING: ShapeId = ShapeId(2);
const HANDLE: ShapeId = ShapeId(3);
const OPTION: ShapeId = ShapeId(4);
const TREE: ShapeId = ShapeId(5);
const TREES: ShapeId = ShapeId(6);
const MAP: ShapeId = ShapeId(7);
const RECORD: ShapeId = ShapeId(8);

fn variant(name: &str, repr: Repr, fields: &[(&str, ShapeId)]) -> VariantShape {
    let fields =
        (0..).zip(fields).map(|(slot, &(name, shape))| FieldShape { name: name.into(), shape, slot, renamed: None });
    VariantShape { name: name.into(), repr, fields: fields.collect(), renamed: None, json_tag: None }
}

fn fixture() -> Fixture {
    let cell = |slots, counted| Repr::Cell(CellLayout { slots, counted });
    let data = |name: &str, style, variants| Shape::Data { name: name.into(), style, variants };
    let tree = vec![
        variant("Leaf", Repr::Bare, &[]),
        variant("Node", cell(2, 1), &[("", F64), ("", TREE)]),
        variant("Many", Repr::Retagged, &[("", TREES)]),
        variant("Open", cell(1, 0), &[("", HANDLE)]),
    ];
    let shapes = vec![
        Shape::I32,
        Shape::F64,
        Shape::String,
        Shape::Handle { name: "File".into(), linearity: Linearity::Linear },
        data(
            "Option",
            Style::Option,
            vec![variant("None", Repr::Bare, &[]), variant("Some", Repr::Packed, &[("", I32)])],
        ),
        data("Tree", Style::Sum, tree),
        Shape::List { item: TREE, storage: Storage::Counted },
        Shape::Map { key: STRING, key_storage: Storage::Counted, value: TREE, value_storage: Storage::Counted },
        data("R", Style::Record, vec![variant("R", cell(2, 1), &[("age", OPTION), ("trees", MAP)])]),
    ];
    Fixture { shapes, ..Fixture::new(64 << 20) }
}

/// How the text shows and is written back, or the error.
fn convert(shape: ShapeId, text: &str, boundary: Boundary) -> Result<(String, String), String> {
    let mut fixture = fixture();
    let cx = &mut fixture.cx();
    let value = from_json(cx, shape, text, boundary, &"it").map_err(|trap| trap.to_string())?;
    let texts = (show(cx, shape, value).unwrap(), to_json(cx, shape, value, boundary, "it").unwrap());
    assert_eq!(fixture.heap.audit(&[value]), Ok(()));
    Ok(texts)
}

#[test]
fn json_follows_the_shape() {
    let text = "\u{feff}{\"extra\": [{\"a long key\": 1.5}], \"trees\": {\"a long key\": {\"Many\": [\"Leaf\", {\"Node\": [1, \"Leaf\"]}]}}}";
    let shown = r#"{ age = None, trees = {"a long key": Many([Leaf, Node(1, Leaf)])} }"#;
    let written = r#"{"age":null,"trees":{"a long key":{"Many":["Leaf",{"Node":[1.0,"Leaf"]}]}}}"#;
    assert_eq!(convert(RECORD, text, Boundary::Call), Ok((shown.into(), written.into())));
    let text = r#"{"Node":["-inf",{"Open":7}]}"#;
    assert_eq!(convert(TREE, text, Boundary::Extern), Ok(("Node(-inf, Open(<File>))".into(), text.into())));
}

#[test]
fn a_mismatch_names_its_path() {
    for (text, message) in [
        (r#"{"age": 2147483648}"#, "it.age: expected an I32, found 2147483648"),
        (r#"{"age": 1.5}"#, "it.age: expected an I32, found 1.5"),
        (r#"{"age": 1}"#, "it: the field `trees` is missing"),
        (r#"{"age": 1, "age": 2}"#, "it: the field `age` is given twice"),
        (
            r#"{"trees": {"a": {"Many": ["Leaf", "Lef"]}}}"#,
            "it.trees.a.Many[1]: expected a constructor of Tree, found the string \"Lef\"",
        ),
        (r#"{"trees": {"a": {"Node": [1]}}}"#, "it.trees.a: expected 2 items, found 1"),
        (
            r#"{"trees": {"a": {"Node": ["NaN", "Leaf"]}}}"#,
            "it.trees.a.Node[0]: expected an F64, found the string \"NaN\"",
        ),
        (r#"{"trees": {"a": {"Open": 1}}}"#, "it.trees.a.Open: a handle cannot pass as JSON"),
        (r#"{"trees": {"a": {"Many": [], "b": 1}}}"#, "it.trees.a: expected one constructor, found more"),
        ("{\"trees\": {}}\n x", "it: invalid JSON: expected nothing after the value at line 2, column 2"),
    ] {
        assert_eq!(convert(RECORD, text, Boundary::Call), Err(message.into()));
    }
    let mut fixture = fixture();
    let cx = &mut fixture.cx();
    let value = from_json(cx, MAP, r#"{"a": {"Node": ["NaN", "Leaf"]}}"#, Boundary::Extern, &"").unwrap();
    let trap = to_json(cx, MAP, value, Boundary::Call, "result").unwrap_err();
    assert_eq!(trap.to_string(), "result.a.Node[0]: NaN cannot pass as JSON");
}

#[test]
fn deep_values_are_walked_by_loops() {
    let depth = 100_000;
    let text = format!("{}{{\"Open\":7}}{}", "{\"Many\":[".repeat(depth), "]}".repeat(depth));
    let mut fixture = fixture();
    let cx = &mut fixture.cx();
    let [a, b] = [(); 2].map(|()| from_json(cx, TREE, &text, Boundary::Extern, &"").unwrap());
    assert_eq!(to_json(cx, TREE, a, Boundary::Extern, "").unwrap(), text);
    assert_eq!(show(cx, TREE, a).unwrap(), format!("{}Open(<File>){}", "Many([".repeat(depth), "])".repeat(depth)));
    assert_eq!(show_shortened(cx, TREE, a, 8).unwrap(), "Many([Ma…");
    assert!(compare(cx, TREE, a, b, Relation::Equality).unwrap().unwrap().is_eq());
    assert_eq!(super::hash::hash(cx, TREE, a), super::hash::hash(cx, TREE, b));
    let mut handles = Vec::new();
    collect_handles(&fixture.heap, &fixture.shapes, TREE, a, &mut handles);
    assert_eq!((handles, fixture.heap.audit(&[a, b])), (vec![7], Ok(())));
}

#[test]
fn maps_and_their_old_versions_agree_with_a_list_of_pairs() {
    for (seed, key_count) in [(1, 6), (2, 20), (3, 300)] {
        let (mut fixture, mut random) = (fixture(), seeded(seed));
        let cx = &mut fixture.cx();
        let memory = cx.memory();
        let mut map = Map::new(cx, Storage::Counted, Storage::Half, 0).unwrap();
        let (mut model, mut versions) = (Vec::<(String, u64)>::new(), Vec::new());
        for step in 0..20_000 {
            let number = random(key_count);
            let text = format!("{number:0width$}", width = number as usize % 12);
            let (key, place) = (cx.new_string(&text).unwrap(), model.iter().position(|entry| entry.0 == text));
            assert_eq!(map.find(cx, STRING, key).unwrap().1.map(|entry| map.value(entry)), place.map(|at| model[at].1));
            // Phases of growth and of shrinking take turns.
            if random(10) < 1 + 8 * (step as u32 / 2000 % 2) {
                map = map.remove(cx, STRING, key).unwrap();
                model.retain(|entry| entry.0 != text);
            } else {
                map = map.insert(cx, STRING, key, step).unwrap();
                match place {
                    Some(at) => model[at].1 = step,
                    None => model.push((text, step)),
                }
            }
            memory.drop(key);
            if random(200) == 0 {
                versions.push((Map::at(memory, memory.dup(map.slot)), model.clone()));
            }
        }
        for (version, model) in versions.into_iter().chain([(map, model)]) {
            let [keys, values] = [Column::Keys, Column::Values].map(|column| version.list(cx, column).unwrap());
            let key = |at| memory.str(&memory.item(keys, Storage::Counted, at)).to_string();
            assert!((0..version.len()).map(|at| (key(at), memory.item(values, Storage::Half, at))).eq(model));
            [keys, values, version.slot].into_iter().for_each(|value| memory.drop(value));
        }
        assert_eq!(fixture.heap.bytes_in_use(), 0);
    }
}

#[test]
fn keys_with_one_hash_stay_apart() {
    let mut seen = crate::collections::HashMap::default();
    let collision = (0..).find_map(|key| Some((seen.insert(super::hash::hash_bits(key), key)?, key)));
    let (a, b) = collision.unwrap();
    let mut fixture = fixture();
    fixture.shapes.push(Shape::Map { key: I32, key_storage: Storage::Half, value: I32, value_storage: Storage::Half });
    let (shape, cx) = (ShapeId::new(fixture.shapes.len() - 1), &mut fixture.cx());
    let texts = [[(a, 1), (b, 2)], [(b, 2), (a, 1)], [(b, 1), (a, 2)]]
        .map(|[(k, v), (l, w)]| format!(r#"{{"{k}":{v},"{l}":{w}}}"#));
    let [first, same, other] = texts.map(|text| from_json(cx, shape, &text, Boundary::Call, &"").unwrap());
    let mut equal = |map| compare(cx, shape, first, map, Relation::Equality).unwrap().is_some_and(|it| it.is_eq());
    assert_eq!((equal(same), equal(other)), (true, false));
}

/// The JSON that a record gives back after reading the text, or the error. Its fields are `n0`, `n1` and so on.
fn through_record(fields: &[ShapeId], repr: Repr, text: &str) -> Result<String, String> {
    let mut fixture = fixture();
    let names: Vec<String> = (0..fields.len()).map(|index| format!("n{index}")).collect();
    let fields: Vec<_> = names.iter().map(String::as_str).zip(fields.iter().copied()).collect();
    let variants = vec![variant("R", repr, &fields)];
    fixture.shapes.extend([Shape::I64, Shape::Data { name: "R".into(), style: Style::Record, variants }]);
    let (shape, cx) = (ShapeId(I64.0 + 1), &mut fixture.cx());
    let value = from_json(cx, shape, text, Boundary::Call, &"it").map_err(|trap| trap.to_string())?;
    let written = to_json(cx, shape, value, Boundary::Call, "it").unwrap();
    assert_eq!(fixture.heap.audit(if repr.is_cell() { core::slice::from_ref(&value) } else { &[] }), Ok(()));
    Ok(written)
}

/// `through_record` adds this shape.
const I64: ShapeId = ShapeId(RECORD.0 + 1);

fn plain_cell(slots: u16) -> Repr {
    Repr::Cell(CellLayout { slots, counted: 0 })
}

#[test]
fn integers_of_every_length_are_read_exactly() {
    let digits = "92233720368547758089";
    let edges = ["0", "2147483647", "2147483648", "2147483649", "9223372036854775807"];
    for number in (1..=digits.len()).map(|length| &digits[..length]).chain(edges) {
        for text in [number.to_string(), format!("-{number}")] {
            let read = |shape| through_record(&[shape], plain_cell(1), &format!(r#"{{"n0":{text}}}"#)).ok();
            assert_eq!(read(I64), text.parse::<i64>().ok().map(|n| format!(r#"{{"n0":{n}}}"#)));
            assert_eq!(read(I32), text.parse::<i32>().ok().map(|n| format!(r#"{{"n0":{n}}}"#)));
        }
    }
    for text in ["01", "-01", "-", "1.", "1e-2", "1E19", "12345678.5", "1 2", "+1"] {
        assert!(through_record(&[I64], plain_cell(1), &format!(r#"{{"n0":{text}}}"#)).is_err(), "{text}");
    }
}

#[test]
fn fields_come_in_any_order_and_spelling() {
    let text = r#"{ "n1" : -2,"n":0, "n00":[], "\u006e0":-1 }"#;
    assert_eq!(through_record(&[I32; 2], Repr::Pair, text).as_deref(), Ok(r#"{"n0":-1,"n1":-2}"#));
    for count in [63, 64, 65, 200] {
        let read = |order: Vec<u16>| {
            let members: Vec<String> = order.iter().map(|index| format!(r#""n{index}":{index}"#)).collect();
            let text = format!("{{{}}}", members.join(","));
            (through_record(&vec![I32; count.into()], plain_cell(count), &text), text)
        };
        let last = count - 1;
        assert_eq!(read((0..count).rev().collect()).0, Ok(read((0..count).collect()).1));
        assert_eq!(read((0..last).collect()).0, Err(format!("it: the field `n{last}` is missing")));
        assert_eq!(read((1..count).chain([last]).collect()).0, Err(format!("it: the field `n{last}` is given twice")));
    }
}

#[test]
fn an_unknown_field_is_checked_as_serde_json_checks_it() {
    let valid = r#"[{"a long key": [1, -20.5e3, {}, [[]]], "b\n" : "é\u00e9 and more"}, null, true, 1e308, ""]"#;
    let (mut random, replacements) = (seeded(7), ["", "[", "]", "{", "}", ",", ":", "\"", "\\", "0", "9", " ", "\t"]);
    for _ in 0..2000 {
        let mut value = String::from(valid);
        let at = value.floor_char_boundary(random(valid.len() as u32) as usize);
        value.replace_range(at..value.ceil_char_boundary(at + random(2) as usize), replacements[random(13) as usize]);
        let text = format!(r#"{{"other": {value}, "n0": 1}}"#);
        let expected = serde_json::from_str::<serde_json::Value>(&text).is_ok();
        assert_eq!(through_record(&[I32], plain_cell(1), &text).is_ok(), expected, "{text}");
    }
}

#[test]
fn floats_are_written_with_their_shortest_digits() {
    let (mut fixture, mut random) = (fixture(), seeded(9));
    for _ in 0..20_000 {
        let digits = (u64::from(random(1 << 30)) * u64::from(random(1 << 24))) >> random(54);
        let float: f64 = format!("{}{digits}e-{}", ["", "-"][random(2) as usize], random(10)).parse().unwrap();
        let written = to_json(&mut fixture.cx(), F64, float.to_bits(), Boundary::Call, "");
        assert_eq!(written, Ok(format!("{float:?}")));
    }
}
