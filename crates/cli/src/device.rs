//! The options that say what a capture does not show of its GPU.

use wavesight_analysis::{AnalysisOptions, GpuChoice};

#[derive(clap::Args)]
pub struct DeviceArgs {
    /// The GPU, such as MI300X, "RX 7900 XTX" or gfx942, if the capture does not show it
    #[arg(long, value_name = "NAME")]
    pub gpu: Option<GpuChoice>,
    /// The shader clock in MHz, if the trace does not measure it
    #[arg(long, value_name = "MHZ", value_parser = clock)]
    pub clock: Option<f64>,
}

impl DeviceArgs {
    pub fn options(&self) -> AnalysisOptions {
        let mut options = AnalysisOptions::default();
        (options.gpu, options.clock_hertz) = (self.gpu, self.clock);
        options
    }

    /// The options for a command that measures only what a comparison needs.
    pub fn costs_only(&self) -> AnalysisOptions {
        let mut options = AnalysisOptions::costs_only();
        (options.gpu, options.clock_hertz) = (self.gpu, self.clock);
        options
    }
}

fn clock(text: &str) -> Result<f64, &'static str> {
    AnalysisOptions::hertz_of(text.parse().unwrap_or(0.0))
}
