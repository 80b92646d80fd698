# Questions about the wall time in a JSON report, beside those of report.jq.
def seconds_of($name): [.[] | select(.name == $name).seconds] | add // 0;
def idle_in($name): .wall_time.idle_during | seconds_of($name);
def waited_for($kernel): .wall_time.waited_for | seconds_of("[gpu] " + $kernel);
def site($kernel): first(.wall_time.launch_sites[] | select(.name == "[gpu] " + $kernel));

# Within a tenth and some samples.
def near($measured; $known): ($measured - $known | fabs) <= $known / 10 + 0.015;

def parts_add_up:
  .summary.wall_seconds as $wall | .wall_time
  | [.both_working_seconds + .host_waiting_seconds + .gpu_idle_seconds + .neither_seconds + .start_up_seconds - $wall,
     ([.waited_for[].seconds] | add // 0) - .host_waiting_seconds,
     ([.idle_during[].seconds] | add // 0) - .gpu_idle_seconds]
  | all(fabs < 1e-9);
