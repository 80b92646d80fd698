// Usage: node read_trace.js TRACE...
// Prints, as a line of JSON for each trace, what the engine of Chrome's performance panel makes of it.
import { readFileSync } from 'node:fs';
import '@paulirish/trace_engine/analyze-trace.mjs'; // It supplies the browser's classes that the engine needs.
import { TraceModel } from '@paulirish/trace_engine';

function slicesOf(nodes, parents, track) {
    return [...nodes].flatMap(({ entry, selfTime, children }) => {
        const path = [...parents, entry.name];
        const { cat, name, ts, dur, args } = entry;
        return [{ ...track, cat, name, path, ts, dur, self: selfTime, args }, ...slicesOf(children, path, track)];
    });
}

for (const file of process.argv.slice(2)) {
    const { traceEvents, otherData } = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)));
    const model = TraceModel.Model.createWithAllHandlers();
    await model.parse(traceEvents);
    const { Meta, Renderer, Flows } = model.parsedTrace().data;
    const slices = [...Renderer.processes].flatMap(([pid, { threads }]) =>
        [...threads].flatMap(([tid, { name, tree }]) =>
            slicesOf(tree?.roots ?? [], [], { pid, tid, process: Meta.processNames.get(pid).args.name, track: name })));
    const arrows = Flows.flows.map(([from, to]) => ({ from, to }));
    const written = traceEvents.filter(({ ph }) => ph === 'X').length;
    console.log(JSON.stringify({ otherData, slices, arrows, written }));
}
