//! Turns the wheel on a chart, and times each turn until the frame that shows its reply is drawn.

use anyhow::{Context, Result, ensure};

use super::browser::Browser;

/// Zooms out twofold and pans by half a screen, in turns, until the whole dispatch shows.
///
/// The page has the class `asking` while a request is open, and paints in the frame after a reply.
/// Reading a pixel in the frame after that waits for the painting, which the browser may put off.
const TURNS: &str = "(async () => {
    const frame = () => new Promise(requestAnimationFrame);
    const drawn = async () => {
        do await frame(); while (document.querySelector('.asking, .loading'));
        await frame();
        const all = [...document.querySelectorAll('canvas')];
        for (const canvas of all) canvas.getContext('2d').getImageData(0, 0, 1, 1);
        return all.at(-1);
    };
    const shown = () => document.querySelector('[aria-label=\"Cycles on screen\"]').textContent;
    const times = [];
    const turn = async (wheel) => {
        const canvas = await drawn();
        const { x, y, width } = canvas.getBoundingClientRect();
        const [before, start] = [shown(), performance.now()];
        const place = { clientX: x + width / 2, clientY: y + 1 };
        canvas.dispatchEvent(new WheelEvent('wheel', { ...place, ...wheel(width) }));
        await drawn();
        return shown() !== before && times.push(performance.now() - start);
    };
    for (let way = 1; await turn(() => ({ ctrlKey: true, deltaY: 174 })); way = -way)
        await turn((width) => ({ deltaX: (way * width) / 2 }));
    return times;
})()";

/// The milliseconds of each pan and zoom on the way out from the closest view, which `url` names.
pub fn zoom_out(browser: &mut Browser, url: &str) -> Result<Vec<f64>> {
    browser.open("about:blank")?;
    browser.open(url)?;
    browser.wait_for("canvas")?;
    let times: Vec<f64> = serde_json::from_value(browser.evaluate(TURNS)?).context("no times")?;
    ensure!(!times.is_empty(), "the wheel moved nothing");
    Ok(times)
}
