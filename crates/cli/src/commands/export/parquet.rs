//! `--format parquet`.

use wavesight_tables::Tables;

use super::Job;
use crate::exit::Usage;

pub fn export(job: &Job<'_>) -> anyhow::Result<()> {
    if job.single_file("parquet").is_some() {
        let output = job.args.output.display();
        return Err(Usage(format!("{output} is one file for several tables; give a folder")).into());
    }
    let outputs = job.outputs(&job.args.output);
    let details = &job.args.details;
    let tables = Tables::new(&job.capture, &job.selection)
        .named(details.name.as_deref())
        .with_counter_names(&details.extras.counters);
    let health =
        job.decoding_in_passes(Tables::PARQUET_PASSES, || tables.write_parquet(&outputs))?;
    job.finish(&outputs, &health)
}
