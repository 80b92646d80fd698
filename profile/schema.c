#include "profile/schema.h"

#include <glib.h>

#define U32(Row, field, flags)                                                                                         \
    {                                                                                                                  \
#field, COLUMN_U32, flags, offsetof(Row, field), 0                                                             \
    }
#define U64(Row, field, flags)                                                                                         \
    {                                                                                                                  \
#field, COLUMN_U64, flags, offsetof(Row, field), 0                                                             \
    }
#define TEXT(Row, field, flags)                                                                                        \
    {                                                                                                                  \
#field, COLUMN_TEXT, flags, offsetof(Row, field), 0                                                            \
    }
#define REFERENCE(Row, field, table, flags)                                                                            \
    {                                                                                                                  \
#field, COLUMN_REFERENCE, flags, offsetof(Row, field), table                                                   \
    }
#define KEY COLUMN_KEY
#define REQUIRED COLUMN_REQUIRED

// clang-format off
const TableSchema SCHEMA[TABLE_COUNT] = {
    [TABLE_RUN] = {"run", sizeof(RunRow), ROWS_EDITABLE, (const Column[]){
        TEXT(RunRow, gpprof_version, 0),
        TEXT(RunRow, command, REQUIRED),
        TEXT(RunRow, directory, 0),
        TEXT(RunRow, date, 0),
        TEXT(RunRow, rank, 0),
        U32(RunRow, ranks, COLUMN_SINCE_2),
        TEXT(RunRow, host_name, 0),
        TEXT(RunRow, system, 0),
        TEXT(RunRow, processor, 0),
        U32(RunRow, cpus, 0),
        TEXT(RunRow, sampler, 0),
        U32(RunRow, frequency_hz, 0),
        U32(RunRow, kernel_sampled, 0),
        U32(RunRow, blocked_sampled, COLUMN_SINCE_2),
        U32(RunRow, left_running, COLUMN_SINCE_2),
        U32(RunRow, complete, 0),
        U32(RunRow, exit_status, 0),
        U32(RunRow, exit_signal, 0),
        U64(RunRow, start_ns, 0),
        U64(RunRow, end_ns, 0),
        U64(RunRow, user_ns, 0),
        U64(RunRow, system_ns, 0),
        U64(RunRow, lost_samples, 0),
        U64(RunRow, lost_gpu_records, 0),
        U64(RunRow, untimed_operations, 0),
        {0}}},
    [TABLE_NOTICE] = {"notice", sizeof(NoticeRow), ROWS_EDITABLE, (const Column[]){
        TEXT(NoticeRow, text, KEY | REQUIRED),
        {0}}},
    [TABLE_PROCESS] = {"process", sizeof(ProcessRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(ProcessRow, parent, TABLE_PROCESS, 0),
        U32(ProcessRow, pid, 0),
        TEXT(ProcessRow, name, 0),
        U64(ProcessRow, start_ns, 0),
        U64(ProcessRow, end_ns, 0),
        {0}}},
    [TABLE_THREAD] = {"thread", sizeof(ThreadRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(ThreadRow, process, TABLE_PROCESS, REQUIRED),
        U32(ThreadRow, tid, 0),
        TEXT(ThreadRow, name, 0),
        U64(ThreadRow, start_ns, 0),
        U64(ThreadRow, end_ns, 0),
        {0}}},
    [TABLE_MODULE] = {"module", sizeof(ModuleRow), ROWS_EDITABLE, (const Column[]){
        U32(ModuleRow, kind, KEY),
        TEXT(ModuleRow, name, KEY | REQUIRED),
        TEXT(ModuleRow, path, KEY),
        TEXT(ModuleRow, build_id, KEY),
        {0}}},
    [TABLE_UNIT] = {"unit", sizeof(UnitRow), ROWS_EDITABLE, (const Column[]){
        TEXT(UnitRow, name, KEY),
        TEXT(UnitRow, producer, KEY),
        {0}}},
    [TABLE_SOURCE] = {"source", sizeof(SourceRow), ROWS_EDITABLE, (const Column[]){
        TEXT(SourceRow, path, KEY | REQUIRED),
        TEXT(SourceRow, sha256, 0),
        {0}}},
    [TABLE_SOURCE_LINE] = {"source_line", sizeof(SourceLineRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(SourceLineRow, source, TABLE_SOURCE, KEY | REQUIRED),
        U32(SourceLineRow, line, KEY),
        TEXT(SourceLineRow, text, REQUIRED),
        {0}}},
    [TABLE_FUNCTION] = {"function", sizeof(FunctionRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(FunctionRow, module, TABLE_MODULE, KEY | REQUIRED),
        TEXT(FunctionRow, name, KEY | REQUIRED),
        TEXT(FunctionRow, signature, KEY),
        TEXT(FunctionRow, symbol, 0),
        REFERENCE(FunctionRow, source, TABLE_SOURCE, KEY),
        U32(FunctionRow, line, 0),
        {0}}},
    [TABLE_FRAME] = {"frame", sizeof(FrameRow), ROWS_STREAMED, (const Column[]){
        REFERENCE(FrameRow, module, TABLE_MODULE, REQUIRED),
        U64(FrameRow, address, COLUMN_ADDRESS),
        {0}}},
    [TABLE_LOCATION] = {"location", sizeof(LocationRow), ROWS_STREAMED, (const Column[]){
        REFERENCE(LocationRow, frame, TABLE_FRAME, REQUIRED),
        REFERENCE(LocationRow, function, TABLE_FUNCTION, REQUIRED),
        REFERENCE(LocationRow, source, TABLE_SOURCE, 0),
        U32(LocationRow, line, 0),
        REFERENCE(LocationRow, unit, TABLE_UNIT, 0),
        {0}}},
    [TABLE_INSTRUCTION] = {"instruction", sizeof(InstructionRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(InstructionRow, frame, TABLE_FRAME, KEY | REQUIRED),
        TEXT(InstructionRow, hex, REQUIRED),
        {0}}},
    [TABLE_STACK] = {"stack", sizeof(StackRow), ROWS_STREAMED, (const Column[]){
        REFERENCE(StackRow, caller, TABLE_STACK, 0),
        REFERENCE(StackRow, frame, TABLE_FRAME, REQUIRED),
        {0}}},
    [TABLE_METRIC] = {"metric", sizeof(MetricRow), ROWS_EDITABLE, (const Column[]){
        TEXT(MetricRow, name, KEY | REQUIRED | COLUMN_SINCE_5),
        U32(MetricRow, unit, 0),
        U64(MetricRow, total, 0),
        {0}}},
    [TABLE_SAMPLE] = {"sample", sizeof(SampleRow), ROWS_STREAMED, (const Column[]){
        U64(SampleRow, time_ns, 0),
        REFERENCE(SampleRow, thread, TABLE_THREAD, REQUIRED),
        REFERENCE(SampleRow, stack, TABLE_STACK, REQUIRED),
        U64(SampleRow, weight_ns, COLUMN_OF_TIME),
        U32(SampleRow, flags, 0),
        REFERENCE(SampleRow, metric, TABLE_METRIC, COLUMN_SINCE_5),
        U64(SampleRow, value, COLUMN_OF_OTHER_METRICS | COLUMN_SINCE_5),
        {0}}},
    [TABLE_DEVICE] = {"device", sizeof(DeviceRow), ROWS_EDITABLE, (const Column[]){
        TEXT(DeviceRow, uuid, KEY | REQUIRED),
        TEXT(DeviceRow, name, 0),
        TEXT(DeviceRow, api, COLUMN_SINCE_3),
        U32(DeviceRow, is_cpu, COLUMN_SINCE_3),
        U32(DeviceRow, capability, 0),
        U32(DeviceRow, processors, 0),
        U32(DeviceRow, clock_khz, 0),
        U32(DeviceRow, max_warps, 0),
        U32(DeviceRow, max_blocks, 0),
        U32(DeviceRow, registers, 0),
        U32(DeviceRow, shared_bytes, 0),
        U64(DeviceRow, memory_bytes, 0),
        U64(DeviceRow, memory_kb_per_s, 0),
        U64(DeviceRow, busy_ns, 0),
        U64(DeviceRow, overlap_ns, COLUMN_SINCE_3),
        {0}}},
    [TABLE_TASK] = {"task", sizeof(TaskRow), ROWS_EDITABLE, (const Column[]){
        U32(TaskRow, kind, KEY),
        TEXT(TaskRow, symbol, KEY | REQUIRED),
        TEXT(TaskRow, name, REQUIRED),
        TEXT(TaskRow, signature, 0),
        TEXT(TaskRow, code, KEY | COLUMN_SINCE_4),
        TEXT(TaskRow, options, COLUMN_SINCE_4),
        {0}}},
    [TABLE_KERNEL_WORK] = {"kernel_work", sizeof(KernelWorkRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(KernelWorkRow, task, TABLE_TASK, KEY | REQUIRED | COLUMN_SINCE_3),
        REFERENCE(KernelWorkRow, device, TABLE_DEVICE, KEY | REQUIRED),
        TEXT(KernelWorkRow, target, 0),
        TEXT(KernelWorkRow, doubt, 0),
        U32(KernelWorkRow, uneven, 0),
        U64(KernelWorkRow, half_ops, 0),
        U64(KernelWorkRow, bfloat16_ops, 0),
        U64(KernelWorkRow, single_ops, 0),
        U64(KernelWorkRow, double_ops, 0),
        U64(KernelWorkRow, tensor_ops, 0),
        U64(KernelWorkRow, load_bytes, 0),
        U64(KernelWorkRow, store_bytes, 0),
        {0}}},
    [TABLE_SHAPE] = {"shape", sizeof(ShapeRow), ROWS_EDITABLE, (const Column[]){
        U32(ShapeRow, grid_x, KEY),
        U32(ShapeRow, grid_y, KEY),
        U32(ShapeRow, grid_z, KEY),
        U32(ShapeRow, block_x, KEY),
        U32(ShapeRow, block_y, KEY),
        U32(ShapeRow, block_z, KEY),
        U32(ShapeRow, registers, KEY),
        U32(ShapeRow, shared_bytes, KEY),
        U32(ShapeRow, local_bytes, KEY),
        TEXT(ShapeRow, from_memory, KEY),
        TEXT(ShapeRow, to_memory, KEY),
        {0}}},
    [TABLE_OPERATION] = {"operation", sizeof(OperationRow), ROWS_TIMELINE, (const Column[]){
        REFERENCE(OperationRow, task, TABLE_TASK, REQUIRED),
        REFERENCE(OperationRow, thread, TABLE_THREAD, 0),
        REFERENCE(OperationRow, stack, TABLE_STACK, 0),
        REFERENCE(OperationRow, device, TABLE_DEVICE, REQUIRED),
        REFERENCE(OperationRow, shape, TABLE_SHAPE, REQUIRED),
        U32(OperationRow, stream, 0),
        U32(OperationRow, graph, 0),
        U64(OperationRow, launch_ns, 0),
        U64(OperationRow, start_ns, 0),
        U64(OperationRow, end_ns, 0),
        U64(OperationRow, bytes, 0),
        {0}}},
    [TABLE_OPERATION_TOTAL] = {"operation_total", sizeof(OperationTotalRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(OperationTotalRow, task, TABLE_TASK, KEY | REQUIRED),
        REFERENCE(OperationTotalRow, thread, TABLE_THREAD, KEY),
        REFERENCE(OperationTotalRow, stack, TABLE_STACK, KEY),
        REFERENCE(OperationTotalRow, device, TABLE_DEVICE, KEY | REQUIRED),
        REFERENCE(OperationTotalRow, shape, TABLE_SHAPE, KEY | REQUIRED),
        U64(OperationTotalRow, count, 0),
        U64(OperationTotalRow, total_ns, 0),
        U64(OperationTotalRow, min_ns, 0),
        U64(OperationTotalRow, max_ns, 0),
        U64(OperationTotalRow, bytes, 0),
        {0}}},
    [TABLE_OMITTED] = {"omitted", sizeof(OmittedRow), ROWS_TIMELINE, (const Column[]){
        REFERENCE(OmittedRow, total, TABLE_OPERATION_TOTAL, REQUIRED | COLUMN_SINCE_3),
        U64(OmittedRow, start_ns, 0),
        U64(OmittedRow, end_ns, 0),
        U64(OmittedRow, count, 0),
        U64(OmittedRow, total_ns, 0),
        U64(OmittedRow, bytes, 0),
        {0}}},
    [TABLE_LAUNCH_TOTAL] = {"launch_total", sizeof(LaunchTotalRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(LaunchTotalRow, stack, TABLE_STACK, KEY | REQUIRED | COLUMN_SINCE_3),
        U64(LaunchTotalRow, count, 0),
        U64(LaunchTotalRow, waited, 0),
        U64(LaunchTotalRow, idle_ns, 0),
        {0}}},
    [TABLE_STREAM] = {"stream", sizeof(StreamRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(StreamRow, device, TABLE_DEVICE, KEY | REQUIRED | COLUMN_SINCE_3),
        REFERENCE(StreamRow, process, TABLE_PROCESS, KEY),
        U32(StreamRow, number, KEY),
        U64(StreamRow, count, 0),
        U64(StreamRow, busy_ns, 0),
        U64(StreamRow, overlap_ns, 0),
        {0}}},
    [TABLE_PHASE] = {"phase", sizeof(PhaseRow), ROWS_STREAMED, (const Column[]){
        U32(PhaseRow, state, COLUMN_SINCE_3),
        REFERENCE(PhaseRow, task, TABLE_TASK, 0),
        REFERENCE(PhaseRow, thread, TABLE_THREAD, 0),
        U64(PhaseRow, start_ns, 0),
        U64(PhaseRow, end_ns, 0),
        {0}}},
    [TABLE_PHASE_TOTAL] = {"phase_total", sizeof(PhaseTotalRow), ROWS_EDITABLE, (const Column[]){
        U32(PhaseTotalRow, state, KEY | COLUMN_SINCE_3),
        REFERENCE(PhaseTotalRow, task, TABLE_TASK, KEY),
        U64(PhaseTotalRow, count, 0),
        U64(PhaseTotalRow, total_ns, 0),
        {0}}},
    [TABLE_SET_UP] = {"set_up", sizeof(SetUpRow), ROWS_EDITABLE, (const Column[]){
        TEXT(SetUpRow, name, KEY | REQUIRED | COLUMN_SINCE_4),
        REFERENCE(SetUpRow, stack, TABLE_STACK, KEY),
        U32(SetUpRow, repeated, KEY),
        U64(SetUpRow, count, 0),
        U64(SetUpRow, total_ns, 0),
        U64(SetUpRow, idle_ns, 0),
        {0}}},
    [TABLE_CALL_TOTAL] = {"call_total", sizeof(CallTotalRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(CallTotalRow, process, TABLE_PROCESS, KEY | REQUIRED),
        TEXT(CallTotalRow, name, KEY | REQUIRED),
        U32(CallTotalRow, blocking, 0),
        U64(CallTotalRow, count, 0),
        U64(CallTotalRow, total_ns, 0),
        U64(CallTotalRow, set_up_count, COLUMN_SINCE_4),
        U64(CallTotalRow, set_up_ns, COLUMN_SINCE_4),
        U64(CallTotalRow, max_ns, COLUMN_SINCE_4),
        {0}}},
    [TABLE_CALL_DURATION] = {"call_duration", sizeof(CallDurationRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(CallDurationRow, call, TABLE_CALL_TOTAL, KEY | REQUIRED | COLUMN_SINCE_4),
        U64(CallDurationRow, duration_ns, KEY),
        U64(CallDurationRow, count, 0),
        {0}}},
    [TABLE_CALL_COUNT] = {"call_count", sizeof(CallCountRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(CallCountRow, process, TABLE_PROCESS, KEY | COLUMN_SINCE_3),
        REFERENCE(CallCountRow, thread, TABLE_THREAD, KEY),
        REFERENCE(CallCountRow, caller, TABLE_FRAME, KEY),
        REFERENCE(CallCountRow, callee, TABLE_FRAME, KEY | REQUIRED),
        REFERENCE(CallCountRow, hook, TABLE_FRAME, KEY),
        U32(CallCountRow, method, KEY),
        TEXT(CallCountRow, name, KEY),
        U32(CallCountRow, flags, 0),
        U64(CallCountRow, count, 0),
        {0}}},
    [TABLE_WAIT] = {"wait", sizeof(WaitRow), ROWS_TIMELINE, (const Column[]){
        REFERENCE(WaitRow, call, TABLE_CALL_TOTAL, REQUIRED),
        REFERENCE(WaitRow, thread, TABLE_THREAD, REQUIRED),
        REFERENCE(WaitRow, stack, TABLE_STACK, 0),
        U64(WaitRow, start_ns, 0),
        U64(WaitRow, end_ns, 0),
        {0}}},
    [TABLE_RANGE] = {"range", sizeof(RangeRow), ROWS_TIMELINE, (const Column[]){
        REFERENCE(RangeRow, thread, TABLE_THREAD, REQUIRED),
        TEXT(RangeRow, name, REQUIRED),
        U64(RangeRow, start_ns, 0),
        U64(RangeRow, end_ns, 0),
        {0}}},
    [TABLE_PC_SAMPLE] = {"pc_sample", sizeof(PcSampleRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(PcSampleRow, process, TABLE_PROCESS, KEY | REQUIRED),
        REFERENCE(PcSampleRow, task, TABLE_TASK, KEY),
        REFERENCE(PcSampleRow, frame, TABLE_FRAME, KEY | REQUIRED),
        TEXT(PcSampleRow, reason, KEY | REQUIRED),
        U64(PcSampleRow, count, 0),
        {0}}},
    [TABLE_PC_SAMPLING] = {"pc_sampling", sizeof(PcSamplingRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(PcSamplingRow, process, TABLE_PROCESS, KEY | REQUIRED | COLUMN_SINCE_4),
        REFERENCE(PcSamplingRow, device, TABLE_DEVICE, KEY | REQUIRED),
        U32(PcSamplingRow, period_log2, 0),
        U64(PcSamplingRow, total, 0),
        U64(PcSamplingRow, dropped, 0),
        U64(PcSamplingRow, non_user, 0),
        U64(PcSamplingRow, overflows, 0),
        {0}}},
    [TABLE_DEVICE_SHARE] = {"device_share", sizeof(DeviceShareRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(DeviceShareRow, process, TABLE_PROCESS, KEY | COLUMN_SINCE_4),
        REFERENCE(DeviceShareRow, device, TABLE_DEVICE, KEY | REQUIRED),
        REFERENCE(DeviceShareRow, task, TABLE_TASK, KEY | REQUIRED),
        U64(DeviceShareRow, total_ns, 0),
        U64(DeviceShareRow, share_ns, 0),
        U64(DeviceShareRow, alone_ns, 0),
        {0}}},
    [TABLE_MIGRATION] = {"migration", sizeof(MigrationRow), ROWS_EDITABLE, (const Column[]){
        REFERENCE(MigrationRow, process, TABLE_PROCESS, KEY | REQUIRED | COLUMN_SINCE_3),
        TEXT(MigrationRow, kind, KEY | REQUIRED),
        U64(MigrationRow, count, 0),
        U64(MigrationRow, bytes, 0),
        U64(MigrationRow, total_ns, 0),
        {0}}},
};
// clang-format on

char *schema_sqlite_path(const char *path)
{
    return g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
}
