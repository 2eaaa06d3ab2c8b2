//! The published JSON Schemas are those of the types.

use std::{env, fs};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use wavesight_analysis::Report;
use wavesight_analysis::annotate::Annotation;
use wavesight_analysis::diff::{Diff, Ranking};
use wavesight_analysis::replay::WhatIf;
use wavesight_query::report::Summary;

fn assert_current<T: JsonSchema>(command: &str) {
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let mut schema = generator.into_root_schema_for::<T>().to_value();
    let meaning = "Raised whenever a field is removed or changes its meaning.";
    schema["properties"]["schema_version"] = json!({"description": meaning, "type": "integer"});
    schema["required"].as_array_mut().unwrap().push("schema_version".into());
    let path = format!("{}/../../docs/schema/{command}.json", env!("CARGO_MANIFEST_DIR"));
    if env::var_os("WAVESIGHT_UPDATE_SCHEMAS").is_some() {
        fs::write(&path, format!("{schema:#}\n")).unwrap();
    }
    let published: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    assert!(published == schema, "{path} is stale; run this test with WAVESIGHT_UPDATE_SCHEMAS=1");
}

#[test]
fn the_published_schemas_are_current() {
    assert_current::<Report>("report");
    assert_current::<Summary>("summary");
    assert_current::<WhatIf>("what-if");
    assert_current::<Annotation>("annotate");
    assert_current::<Diff>("diff");
    assert_current::<Ranking>("compare");
}
