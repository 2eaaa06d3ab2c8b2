# Stands in for a GPU, and for the library that rocprofv3 loads into a program. A test's program is
# a shell script that reads this file and calls `launch`. All that it writes is simulated.
#
# A program may set these before a launch.
target=gfx942  # The GPU, which has 4 engines and 36 compute units.
gpu=1          # Its node.
busy_unit=     # The one compute unit that runs waves; all, if it is empty.
busy_engine=   # The same for engines.
needed_bytes=0 # The size of the whole trace.
count=1000     # The value of every counter.

dispatch=0
files=$ROCPROF_OUTPUT_PATH/host/$$
mkdir -p "$ROCPROF_OUTPUT_PATH/host"

tracing() { [ "$ROCPROF_ADVANCED_THREAD_TRACE" ]; }
counting() { [ "$ROCPROF_COUNTERS" ]; }

# launch NAME KERNEL_ID WORKGROUPS NANOSECONDS [TIMES]
launch() {
    for _ in $(seq "${5:-1}"); do
        dispatch=$((dispatch + 1))
        eval "iteration=\$((launches_$2 += 1))"
        row="\"Agent $gpu\",$dispatch,$2,\"$1\",1000,$((1000 + $4))"
        [ -z "$ROCPROF_KERNEL_TRACE" ] || append kernel_trace "$row,256,1,1,$(($3 * 256)),1,1" \
            Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z
        case $ROCPROF_KERNEL_FILTER_RANGE in *" $iteration "*) ;; *) continue ;; esac
        printf '%s\n' "$1" | grep -Eq -e "$ROCPROF_KERNEL_FILTER_INCLUDE_REGEX" || continue
        if tracing; then trace; fi
        for name in $ROCPROF_COUNTERS; do
            append counter_collection "$row,256,$(($3 * 256)),$name,$count" \
                Workgroup_Size,Grid_Size,Counter_Name,Counter_Value
        done
    done
    cat >"${files}_agent_info.csv" <<END
Logical_Node_Id,Agent_Type,Name,Device_Id,Cu_Count,Num_Shader_Banks,Max_Engine_Clk_Fcompute
0,CPU,simulated,0,8,0,0
1,GPU,$target,0,36,4,2100
2,GPU,$target,0,36,4,2100
END
}

# append FILE ROW LAST_COLUMNS
append() {
    [ -e "${files}_$1.csv" ] ||
        echo "Agent_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Start_Timestamp,End_Timestamp,$3" >"${files}_$1.csv"
    printf '%s\n' "$2" >>"${files}_$1.csv"
}

trace() {
    for id in 1 2; do cp "$LAB/gpu/code.out" "${files}_gfx942_code_object_id_$id.out"; done
    for engine in 0 1 2 3; do
        [ $((ROCPROF_ATT_PARAM_SHADER_ENGINE_MASK >> engine & 1)) = 1 ] || continue
        if [ "${busy_engine:-$engine}" != $engine ]; then
            kind=idle
        elif [ "${busy_unit:-$ROCPROF_ATT_PARAM_TARGET_CU}" != "$ROCPROF_ATT_PARAM_TARGET_CU" ]; then
            kind=on_unit_$busy_unit
        elif [ "$needed_bytes" -gt "$ROCPROF_ATT_PARAM_BUFFER_SIZE" ]; then
            kind=cut
        else
            kind=whole
        fi
        cp "$LAB/gpu/$kind" "${files}_400${gpu}_shader_engine_${engine}_$dispatch.att"
    done
    # What is left of the JSON when the decoder finds nothing.
    decoded=$ROCPROF_OUTPUT_PATH/ui_output_agent_400${gpu}_dispatch_$dispatch
    mkdir -p "$decoded" && echo '{}' >"$decoded/filenames.json"
}
