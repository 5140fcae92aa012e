"""Faults in the pipelines, in the helpers of `cutlass.utils`, and in how a function is called."""

from typing import Any

import cutlass

from tools.mutants.planting import Mutant, wrapped

STAGED = "staging/test_staged_data.py"
HASHES: dict[str, Any] = {}


def _keeps_its_phase(real: Any, state: Any, *steps: Any, **named: Any) -> None:
    phase = state.phase
    real(state, *steps, **named)
    if state.stages == 7:
        state._phase = phase


def _releases_to_itself(real: Any, *arguments: Any) -> Any:
    return cutlass.cute.arch.block_idx_in_cluster(), real(*arguments)[1]


def _no_tail_in_a_cluster(real: Any, ring: Any, state: Any, **named: Any) -> None:
    if ring.consumer_mask is None:
        real(ring, state, **named)


def _tile_after_a_swizzle(real: Any, scheduler: Any, **named: Any) -> None:
    real(scheduler, **named | {"advance_count": 1 + (scheduler.params.swizzle_size == 2)})


def _without_cluster_depth(real: Any, config: Any) -> None:
    real(config)
    if config.has_cluster:
        config.cluster = [*config.cluster[:2], 1]


def _hash_by_name(real: Any, dsl: Any, module: Any, name: str, *others: Any, **named: Any) -> Any:
    return HASHES.setdefault(name, real(dsl, module, name, *others, **named))


KINDS = {
    "pipelines": [
        Mutant(
            "a state of 7 stages never changes its phase",
            wrapped("cutlass.pipeline.PipelineState.advance", _keeps_its_phase),
            "staging/test_states.py",
            r"s7: got",
        ),
        Mutant(
            "a consumer in a cluster releases only to its own block",
            wrapped(
                "cutlass.pipeline.PipelineTmaAsync.init_empty_barrier_arrive_signal", _releases_to_itself
            ),
            f"{STAGED} 2x1",
            r"words are wrong|too many arrive|after it ended",
        ),
        Mutant(
            "producer_tail does not wait for a peer",
            wrapped("cutlass.pipeline.PipelineAsync.producer_tail", _no_tail_in_a_cluster),
            f"{STAGED} 2x1",
            r"is used after it ended",
        ),
    ],
    "helpers": [
        Mutant(
            "a swizzled scheduler passes over tiles",
            wrapped(
                "cutlass.utils.StaticPersistentTileScheduler.advance_to_next_work", _tile_after_a_swizzle
            ),
            "helpers/test_schedulers.py swizzle2",
            r"got .*, 0, ",
        ),
        Mutant(
            "an extent of 192 gets the swizzle of 96",
            wrapped(
                "cutlass.utils.hopper_helpers.get_smem_layout_atom",
                lambda real, order, dtype, extent, **named: real(
                    order, dtype, 96 if extent == 192 else extent
                ),
            ),
            "helpers/test_choices.py staged",
            r"192x\d+: got \(\[2, 4, 3\]",
        ),
    ],
    "calling": [
        Mutant(
            "a Float16 argument loses the sign of its zero",
            wrapped("cutlass.Float16._get_c_pointer", lambda real, value: real(value + 0.0)),
            "host/test_arguments.py scalars-compiled",
            r"zero-plain: got .*'Float16': 0,",
        ),
        Mutant(
            "a marked extent is promised twice its divisor",
            wrapped(
                "runtime._Tensor.mark_compact_shape_dynamic",
                lambda real, tensor, mode, order, divisor: real(
                    tensor, mode, order, 4 if divisor == 2 else divisor
                ),
            ),
            "host/test_viewed_arguments.py views-compiled",
            r"compact-twice: got",
        ),
        Mutant(
            "a launch drops the depth of its cluster",
            wrapped("cutlass.base_dsl.BaseDSL.LaunchConfig.__post_init__", _without_cluster_depth),
            "host/test_launches.py hopper",
            r"cluster-along-z: got",
        ),
        Mutant(
            "the DSL's cache knows a function by its name alone",
            wrapped("cutlass.base_dsl.BaseDSL.get_module_hash", _hash_by_name),
            "host/test_compiling.py changes-direct",
            r"global: got \[16, 16, 16\]",
        ),
    ],
}
