# shellcheck shell=bash
# What check_page.sh needs to know beyond the pages: the files that a reader would have, the blocks
# that belong together, and all that is not run, with the reason. A page's function is named after it.

exempt_command '(^| )\./dev( |$)' 'it builds the project and runs these tests'
exempt_command '^sudo ' 'it needs root'
exempt_command '^hcasim vm ' 'a guest takes long to boot; the vm tests run the same'

# own_scenarios FILE...
own_scenarios() {
  local file
  for file; do hcasim example inline_read >"$file"; done
}

# An error CQE in the kernel's log.
stand_in_dmesg() {
  stand_in dmesg "hcasim run -v configs/scenarios/examples/inline_read.yaml | grep -A1 -E '^ +0{8} '"
}

rules_for_readme() {
  shown 'steps:' | diff - configs/scenarios/examples/vlan_completion.yaml
}

rules_for_help() {
  own_scenarios lossy.yaml
  stand_in_dmesg
  dmesg >job.log
  local k test
  for k in 1 2; do hcasim run lossy.yaml --shard $k/2 --json >shard-$k.json 2>/dev/null; done
  for test in write_lat read_lat write_bw; do hcasim perf $test >$test.log; done
  exempt_command 'rping -s' 'it waits for a client'
  exempt_command '\| man ' 'package.manual formats the page with groff'
}

rules_for_accuracy() {
  local test
  for test in write_lat send_lat read_lat write_bw; do
    stand_in ib_$test "hcasim perf $test --adapter connectx-6 --rate edr --pcie 3.0x16"
  done
}

rules_for_architecture() {
  exempt 'any verbs program' 'a diagram'
  exempt 'the TLM-2.0 sockets' 'a diagram'
}

rules_for_cqe() { exempt 'Send queue, with timestamps' 'a diagram, which the CqePage test generates'; }

rules_for_decode() {
  shown 'got completion with error:' >job.err
  stand_in dmesg 'cat job.err'
  prints 'Known causes:' 'hcasim decode job.err'
}

rules_for_direct_verbs() {
  exempt 'run_tests.py' 'it needs root for its VFIO tests; the exec tests run the suite'
}

rules_for_exec() {
  stand_in ctest ibv_devices
  exempt 'refused rkey' 'a sample, with the numbers of one run'
  shown 'fail_request:' >faults.yaml
  # They are read, but a command without traffic gives them no chance.
  [[ $(hcasim exec --faults faults.yaml -- true 2>&1) == *'link_down never fired'* ]]
}

rules_for_fabrics() {
  cat >counters.yaml <<'END'
adapter: [connectx-3, connectx-5]
qps: {a: {host: left, peer: b}, b: {host: right}}
buffers: {target: {host: right, size: 8}}
faults: [{drop: {host: left, nth: 1}}]
steps:
- post_send: {qp: a, opcode: rdma_write, length: 8, remote: target, count: 2}
- poll: {cq: a, expect: [{count: 2}]}
END
  shown 'counters: {host' >>counters.yaml
  hcasim run counters.yaml >&2
}

rules_for_hand_built_wqes() { exempt '' 'the exec tests hold all of this page against the example'; }

rules_for_install() {
  shown 'yaml-language-server' >with_schema.yaml
  hcasim example owner_bit >>with_schema.yaml
  hcasim run with_schema.yaml
}

rules_for_jitter() {
  own_scenarios mine.yaml
  stand_in my_test 'exec_traced exchange 0 1'
  run_blocks
  # The page's loops hide the status.
  hcasim run mine.yaml --jitter --seed 100
  hcasim exec --jitter --seed 100 -- my_test
}

rules_for_library() {
  exempt 'cmake -S examples/library' 'package.library builds and runs the examples'
  exempt 'find_package(hcasim' 'package.library does the same'
  exempt 'FetchContent' 'package.fetch takes it from the page'
  exempt 'TEST(Channel' 'package.library runs the test that this abridges'
}

rules_for_rtl() {
  own_scenarios send.yaml
  cp rtl_bridge/blocks/cqe_writer.sv my_writer.sv
  exempt_command 'configs/scenarios --rtl' 'the rtl tests run the suite so'
  for design in rtl/files.f mac.f; do
    exempt "port=$design" "it needs the reader's design; the rtl tests use each of these keys"
  done
  exempt 'hcasim_add_rtl_block' 'the rtl tests build a block so'
}

rules_for_rtl_bench() { exempt 'make RUN=' 'the bench_interface tests make both examples'; }

rules_for_rtl_peer() {
  exempt_command 'peer=nic\.f' "it needs the reader's design; the rtl tests use each of these keys"
  exempt 'job_address_i' "a sample mapping, for the reader's design"
}

rules_for_running() { own_scenarios lossy.yaml; }

rules_for_scenarios() {
  shown '# narrow.yaml' >narrow.yaml
  hcasim perf write_lat --adapter narrow.yaml >/dev/null
  cat >no_receive.yaml <<'END'
qps: {a: {host: left, peer: b}, b: {host: right}}
steps:
  - post_send: {qp: a, length: 8}
  - poll: {cq: a, expect: [{}]}
END
  prints no_receive 'hcasim run no_receive.yaml | grep -v "^1 run"'
  shown 'leftover: {qp: a, status' | grep -v leftover >unpolled.yaml
  prints unpolled 'hcasim run unpolled.yaml | grep -v "^1 run"'
}

rules_for_simulated_time() { exempt 'all programs wait' 'a sample; the exec tests have each line'; }

rules_for_testing() { exempt 'minimize_crash' 'it needs the fuzz build, and an input that fails'; }

rules_for_tools() {
  [[ -x /usr/sbin/ibping ]] || exempt_command ibping 'it needs infiniband-diags'
  exempt_command 'mpirun|mpiexec' "it needs the reader's program; the devx tests run one"
}

rules_for_traces() {
  cp -r configs/scenarios/examples scenarios
  stand_in my_test 'exec_traced exchange 0 1'
  exempt 'micromamba' 'it downloads another rdma-core'
}

rules_for_tutorial_software() { shown 'hcasim on 0' >pair.sh; }

rules_for_tutorial_timing() { shown 'sweep:' >slots.yaml; }

rules_for_vm() { exempt 'type vlan' 'it is for the guest; the vm tests run the same'; }
