"""Picks the training recipe that the options ask for, and refuses the options that do not apply to it."""

from pathlib import Path

from gesturewire.backends import Device
from gesturewire.errors import UserError, describe_os_error
from gesturewire.models.spec import Architecture
from gesturewire.training.distributed import distributed_context
from gesturewire.training.options import Options

_FOR_VTN = "frames", "size", "equal_heads"
_FOR_PAPERS = "freeze", "modality", "fps", "optimiser", "dropout", *_FOR_VTN


def train(out: Path, options: Options, device: Device, weights_dir: Path | None) -> None:
    try:
        with distributed_context(device) as context:
            if options.poses:
                from gesturewire.training.poses.recipe import train_poses

                if options.arch is not Architecture.HANDS or options.start_from:
                    raise UserError("--poses trains the pose network from random weights: leave out --arch and --from.")
                options.refuse(*_FOR_PAPERS, "finishing_clips", "leave_out", "cache", because="to the pose network")
                train_poses(out, options, context)
            elif options.arch is not Architecture.HANDS:
                from gesturewire.training.papers.recipe import train_paper_model

                options.refuse("clips", "finishing_clips", "leave_out", because=f"to {options.arch}")
                if options.arch is not Architecture.MSMHA_VTN:
                    options.refuse(*_FOR_VTN, because=f"to {options.arch}")
                train_paper_model(out, options, context)
            elif options.data and not any(options.data.glob("*.npz")):
                from gesturewire.training.hands.teaching import teach

                options.refuse(*_FOR_PAPERS, "finishing_clips", "leave_out", because="to teaching hands new gestures")
                teach(out, options, context, weights_dir)
            else:
                from gesturewire.training.hands.recipe import train_hands

                options.refuse(*_FOR_PAPERS, because="to hands")
                if options.start_from:
                    raise UserError("With hands, --from needs --data with recordings of the gestures to add.")
                train_hands(out, options, context)
    except OSError as error:
        raise UserError(
            f"Training stopped: {describe_os_error(error)}. Put that right, and the same command carries on."
        ) from error
