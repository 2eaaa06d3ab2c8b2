//! The page's types and names are generated from the Rust ones.

use std::collections::BTreeMap;
use std::env;

use wavesight_analysis::{Split, Status};
use wavesight_query::sheet::Hue;

use super::*;

const HEADER: &str =
    "// Generated from the Rust code, which has the comments, by the test `declarations`.\n";

/// The TypeScript for `schema`. In a query, a parameter that may be null is left out instead.
fn type_of(schema: &Value, is_query: bool) -> String {
    let each =
        |all: &Value, one: &dyn Fn(&Value) -> String| Vec::from_iter(list(all).iter().map(one));
    let inner = |schema: &Value| type_of(schema, false);
    let named = |name: &Value| match name.as_str().unwrap() {
        "array" if schema["prefixItems"].is_array() => {
            format!("[{}]", each(&schema["prefixItems"], &inner).join(", "))
        }
        "array" if schema["maxItems"].is_u64() => {
            let length = number(&schema["maxItems"]) as usize;
            format!("[{}]", vec![inner(&schema["items"]); length].join(", "))
        }
        "array" => format!("Array<{}>", inner(&schema["items"])),
        "object" if schema["additionalProperties"].is_object() => {
            format!("Record<string, {}>", inner(&schema["additionalProperties"]))
        }
        "object" => {
            let fields = schema["properties"].as_object().into_iter().flatten();
            let fields = BTreeMap::from_iter(fields).into_iter().map(|(name, field)| {
                match (inner(field).strip_suffix(" | null"), is_query) {
                    (Some(given), true) => format!(" {name}?: {given};"),
                    _ => format!(" {name}: {};", inner(field)),
                }
            });
            format!("{{{} }}", String::from_iter(fields))
        }
        "integer" => "number".into(),
        other => other.into(),
    };
    if let Some(path) = schema["$ref"].as_str() {
        path.rsplit('/').next().unwrap().into()
    } else if let Some(constant) = schema.get("const") {
        constant.to_string()
    } else if let Some(constants) = schema.get("enum") {
        each(constants, &Value::to_string).join(" | ")
    } else if let Some(choices) = schema.get("oneOf").or(schema.get("anyOf")) {
        each(choices, &inner).join(" | ")
    } else if schema["type"].is_array() {
        each(&schema["type"], &named).join(" | ")
    } else {
        named(&schema["type"])
    }
}

fn assert_current(path: &str, text: &str) {
    if env::var_os("WAVESIGHT_UPDATE_SCHEMAS").is_some() {
        fs::write(path, text).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap() == text;
    assert!(is_current, "{path} is stale; run this test with WAVESIGHT_UPDATE_SCHEMAS=1");
}

#[test]
fn the_types_are_current() {
    let schema = wavesight_view::page_schema().to_value();
    let types = BTreeMap::from_iter(schema["$defs"].as_object().unwrap());
    let lines = types.into_iter().map(|(name, schema)| {
        assert!(!name.ends_with(char::is_numeric), "two types share the name of {name}");
        format!("export type {name} = {};\n", type_of(schema, name.ends_with("Query")))
    });
    assert_current("web/src/api.d.ts", &(HEADER.to_owned() + &String::from_iter(lines)));
}

#[test]
fn the_names_are_current() {
    let Split { issuing, waiting, .. } = Split::default();
    let kinds = [(issuing.parts(), false), (waiting.parts(), true)].map(|(parts, waits)| {
        parts
            .into_iter()
            .map(move |(name, _)| json!({"hue": Hue::of(name), "name": name, "waits": waits}))
    });
    let kinds = String::from_iter(kinds.into_iter().flatten().map(|kind| format!("  {kind},\n")));
    let statuses = [Status::Unplaced, Status::Cut, Status::LostData, Status::NoInstructions];
    let statuses = json!(BTreeMap::from(statuses.map(|one| (one.name(), one.to_string()))));
    let text = format!(
        "{HEADER}\n/** @type {{{{ hue: import(\"./ui/kinds.js\").Hue, name: string, waits: boolean }}[]}} */\n\
         export const KINDS = [\n{kinds}];\n\n\
         /** @type {{Record<string, string>}} */\nexport const FLAWS = {statuses};\n"
    );
    assert_current("web/src/names.js", &text);
}
