//! `--each`: one call for each line of JSON.

use super::*;

#[test]
fn each_line_fails_alone_and_reports_come_in_order() {
    let folder = Folder::with("type In = { n: I32 }\nfn share(it: In): I32 = 1000 / it.n");
    assert_eq!(folder.run(&["--call", "share", "main.eph", r#"{"n": -5}"#]), printed("-200\n"));
    let mut input = b"\xef\xbb\xbf{\"n\": 0}\r\n\n{\"n\": \"x\"}\nnot json\n\xff\n".to_vec();
    input.extend((1..=500).flat_map(|n| format!("{{\"n\": {n}}}\n").into_bytes()));
    let ran = folder.feed(&["--call", "share", "--each", "-", "--jobs", "3", "main.eph"], &input);
    let reports = reports(&ran);
    let (bad, good) = reports.split_at(4);
    assert_eq!(bad.iter().map(|it| &it["status"]).collect::<Vec<_>>(), ["trap", "refused", "refused", "refused"]);
    assert!(bad[1]["error"]["message"].as_str().unwrap().contains("argument 1.n"));
    assert!(good.iter().map(|it| it["result"].as_i64().unwrap()).eq((1..=500).map(|n| 1000 / n)));
    assert!(reports.iter().map(|it| it["line"].as_i64().unwrap()).eq([1].into_iter().chain(3..=505)));
    assert_eq!(ran.status, 1);
}

#[test]
fn each_answers_a_line_before_the_next_comes() {
    let folder = Folder::with("fn next(n: I32): I32 = n + 1");
    let mut child = folder.spawn(EPHAPAX, &["--call", "next", "--each", "-", "main.eph"]);
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for n in 0..3 {
        writeln!(child.stdin.as_ref().unwrap(), "{n}").unwrap();
        assert!(answers.next().unwrap().unwrap().contains(&format!("\"result\":{}", n + 1)));
    }
    assert_eq!(finish(child), printed(""));
}

#[test]
fn a_line_that_never_ends_does_not_hold_up_the_rest() {
    let folder = Folder::with("fn wait(n: I32): I32 = if n == 0 then wait(n) else n");
    let ran = folder.feed(&["--call", "wait", "--each", "-", "--jobs", "1", "main.eph"], b"0\n7\n");
    let [endless, next] = &reports(&ran)[..] else { panic!("{ran:?}") };
    assert_eq!((ran.status, &endless["error"]["kind"], &next["result"]), (1, &json!("time"), &json!(7)));
}

const SHARE: &str =
    "type In = { n: I32 }\nfn share(it: In): [I32] = { if it.n == 4 { println(\"four\") }; [8 / it.n] }";
const RESULTS: [&str; 6] = ["--call", "share", "--each", "-", "--results", "main.eph"];

#[test]
fn results_come_alone_and_failures_name_their_line() {
    let ran = Folder::with(SHARE).feed(&RESULTS, b"{\"n\": 2}\n\n{\"n\": 0}\r\n{\"n\": 4}");
    assert_eq!((ran.status, ran.stdout.as_str()), (1, "[4]\n[2]\n"));
    assert!(ran.stderr.starts_with("line 3: Runtime error: Division by zero\n") && ran.stderr.ends_with("\nfour\n"));
}

#[test]
fn further_arguments_are_shared_by_every_line() {
    let folder = Folder::with(
        "fn cost(sku: String, prices: Map<String, I32>, tax: I32): I32 = Map.get_or(prices, sku, 0) + tax",
    );
    fs::write(folder.0.path().join("prices.json"), "\u{feff}{\r\n\t\"tea\": 250\r\n}\r\n").unwrap();
    let each = |data: [&str; 2]| {
        folder
            .feed(&[&["--call", "cost", "--each", "-", "--results", "main.eph"], &data[..]].concat(), b"\"tea\"\n\"x\"")
    };
    assert_eq!(each(["@prices.json", "5"]), printed("255\n5\n"));
    for (data, cause) in [(["@missing.json", "5"], "missing.json"), ([r#"{"tea": "free"}"#, "5"], "argument 2")] {
        let ran = each(data);
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn reports_do_not_depend_on_the_number_of_jobs() {
    let folder = Folder::with(
        "let NAMES: [String] = List.init(1000, fn(i) => \"customer \" ++ to_string(i))
let LOUD: I32 = { print(\"once a line\"); 1 }
fn name(n: I32): String = String.repeat(NAMES[n % 1100], n % 7 * LOUD)",
    );
    let input: String = (0..3000).map(|n| format!("{n}\n")).collect();
    let each = |jobs| folder.feed(&["--call", "name", "--each", "-", "--jobs", jobs, "main.eph"], input.as_bytes());
    let (one, five) = (each("1"), each("5"));
    assert!(one == five && reports(&one).len() == 3000);
    assert!(reports(&one).iter().all(|report| report["stdout"] == "once a line" || report["status"] == "trap"));
}

#[test]
fn a_file_that_is_not_json_lines_gets_a_message_that_says_what_it_is() {
    let folder = Folder::with(SHARE);
    for (input, cause) in [
        ("[{\"n\": 1}, {\"n\": 2}]\n", "one JSON array"),
        ("\u{feff}\r\n[\r\n  {\"n\": 1},\r\n  {\"n\": 2}\r\n]", "one JSON array"),
        ("[{\"n\": 1},\n {\"n\": 2}]", "one JSON array"),
        ("{\n  \"n\": 1\n}\n{\n  \"n\": 2\n}\n", "pretty-printed"),
        ("{\"n\":\n 1}\n", "pretty-printed"),
    ] {
        let ran = folder.feed(&RESULTS, input.as_bytes());
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(cause), "{input}: {ran:?}");
    }
    let cut_short = folder.feed(&RESULTS, b"{\"n\":\n{\"n\": 1}\n{\"n\": 2}\n");
    assert_eq!((cut_short.status, cut_short.stdout.as_str()), (1, "[8]\n[4]\n"));
    let lists = Folder::with("fn share(xs: [I32]): I32 = List.len(xs)");
    assert_eq!(lists.feed(&RESULTS, b"[1, 2]\n"), printed("2\n"));
    assert_eq!(lists.feed(&RESULTS, b"[\"a\"]\n").status, 1);
}

#[test]
fn a_line_among_quick_ones_has_the_report_that_it_has_alone() {
    let folder = Folder::with(
        "fn work(n: I32): String =
  if n == 1 { print(\"loud\") }
  let length = if n == 2 then 50000 else 100 / n
  to_string(List.sum(List.range(0, length % 60000))) ++ (if n == 3 then IO.read_all() else \" and more text\")",
    );
    let odd = ["0", "1", "2", "3", "\"x\"", "7\r8"];
    let lines: Vec<&str> = (0..900).map(|at| if at % 50 == 49 { odd[at / 50 % odd.len()] } else { "4" }).collect();
    for backend in ephapax::Backend::ALL {
        let each = |input: &str| {
            let args = ["--call", "work", "--each", "-", "--jobs", "1", "--backend", backend.name(), "main.eph"];
            let mut reports = reports(&folder.feed(&args, input.as_bytes()));
            reports.iter_mut().for_each(|report| report["line"] = Value::Null);
            reports
        };
        let kinds = [&odd[..], &["4"]].concat();
        let (alone, among) = (each(&kinds.join("\n")), each(&lines.join("\n")));
        assert!(lines.iter().map(|line| &alone[kinds.iter().position(|kind| kind == line).unwrap()]).eq(&among));
    }
}
