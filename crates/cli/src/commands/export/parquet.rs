//! `--format parquet`.

use wavesight_export::tables::Tables;

use super::Job;
use crate::exit::Usage;
use crate::input;

pub fn export(job: &Job<'_>) -> anyhow::Result<()> {
    if job.single_file("parquet").is_some() {
        let output = job.args.output.display();
        return Err(Usage(format!("{output} is one file for several tables; give a folder")).into());
    }
    let outputs = job.outputs(&job.args.output);
    let details = &job.args.details;
    let tables = Tables::within(&job.capture, &job.scope)
        .named(details.name.as_deref())
        .with_counter_names(&details.extras.counters)
        .with_device(details.extras.device.gpu, details.extras.device.clock);
    let health =
        job.decoding_twice(|| tables.write_parquet(&outputs)).map_err(input::export_error)?;
    job.finish(&outputs, &health)
}
