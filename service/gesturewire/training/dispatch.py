"""Picks the training recipe that the options ask for, and refuses the options that do not apply to it."""

from pathlib import Path

from gesturewire.backends import Device
from gesturewire.errors import UserError, describe_os_error
from gesturewire.models.spec import Architecture
from gesturewire.training.distributed import distributed_context
from gesturewire.training.options import FOR_PAPERS, FOR_RT3D, FOR_VTN, Options


def train(out: Path, options: Options, device: Device, weights_dir: Path | None) -> None:
    try:
        with distributed_context(device) as context:
            if options.poses:
                from gesturewire.training.poses.recipe import train_poses

                if options.arch is not Architecture.HANDS or options.start_from:
                    raise UserError("--poses trains the pose network from random weights: leave out --arch and --from.")
                options.refuse(*FOR_PAPERS, "finishing_clips", "leave_out", "cache", because="to the pose network")
                train_poses(out, options, context)
            elif options.arch is not Architecture.HANDS:
                from gesturewire.training.papers.recipe import train_paper_model

                options.refuse("clips", "finishing_clips", "leave_out", because=f"to {options.arch}")
                for_other = FOR_RT3D if options.arch is Architecture.MSMHA_VTN else FOR_VTN
                options.refuse(*for_other, because=f"to {options.arch}")
                train_paper_model(out, options, context)
            elif options.has_videos:
                from gesturewire.training.fine_tuning.recipe import fine_tune

                options.refuse(*FOR_PAPERS, "finishing_clips", because="to fine-tuning hands")
                fine_tune(out, options, weights_dir, context)
            else:
                from gesturewire.training.hands.recipe import train_hands

                options.refuse(*FOR_PAPERS, because="to hands")
                if options.start_from:
                    raise UserError("With hands, --from needs --data with labelled clips to fine-tune it on.")
                train_hands(out, options, context)
    except OSError as error:
        raise UserError(
            f"Training stopped: {describe_os_error(error)}. Put that right, and the same command carries on."
        ) from error
