//! The page's types for the JSON of `report` and `diff` are those of the published schemas.

use std::collections::BTreeMap;
use std::env;

use super::*;

const PATH: &str = "web/src/results.d.ts";

fn type_of(schema: &Value) -> String {
    let union = |all: &[Value], one: &dyn Fn(&Value) -> String| {
        Vec::from_iter(all.iter().map(one)).join(" | ")
    };
    let named = |name: &Value| match name.as_str().unwrap() {
        "array" => format!("Array<{}>", type_of(&schema["items"])),
        "integer" => "number".into(),
        other => other.into(),
    };
    if let Some(path) = schema["$ref"].as_str() {
        path.rsplit('/').next().unwrap().into()
    } else if let Some(constant) = schema.get("const") {
        constant.to_string()
    } else if let Some(constants) = schema.get("enum") {
        union(list(constants), &Value::to_string)
    } else if let Some(choices) = schema.get("oneOf").or(schema.get("anyOf")) {
        union(list(choices), &type_of)
    } else {
        schema["type"]
            .as_array()
            .map_or_else(|| named(&schema["type"]), |names| union(names, &named))
    }
}

#[test]
fn the_declarations_are_current() {
    let mut types = BTreeMap::new();
    for (file, root) in [("diff", "Diff"), ("report", "Report")] {
        let text = fs::read(format!("../../docs/schema/{file}.json")).unwrap();
        let schema: Value = serde_json::from_slice(&text).unwrap();
        types.extend(schema["$defs"].as_object().unwrap().clone());
        types.insert(root.into(), schema);
    }
    let mut text = "// The JSON of `wavesight report` and `diff`, generated from docs/schema, \
        which describes each field.\n"
        .to_owned();
    for (name, schema) in types {
        let Some(fields) = schema["properties"].as_object() else {
            text += &format!("\nexport type {name} = {};\n", type_of(&schema));
            continue;
        };
        let fields =
            BTreeMap::from_iter(fields).into_iter().filter(|field| field.0 != "schema_version");
        let fields = fields.map(|(name, schema)| format!("  {name}: {};\n", type_of(schema)));
        text += &format!("\nexport interface {name} {{\n{}}}\n", String::from_iter(fields));
    }
    if env::var_os("WAVESIGHT_UPDATE_SCHEMAS").is_some() {
        fs::write(PATH, &text).unwrap();
    }
    let is_current = fs::read_to_string(PATH).unwrap() == text;
    assert!(is_current, "{PATH} is stale; run this test with WAVESIGHT_UPDATE_SCHEMAS=1");
}
