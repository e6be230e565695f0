"""Writes features.npz, from librosa 0.11 and kaldi-native-fbank 1.23."""

from pathlib import Path

import kaldi_native_fbank as kaldi
import librosa
import numpy as np
from scipy.io import wavfile

SPEECH = "/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0880.wav"
x = wavfile.read(SPEECH)[1][8000:12000].astype("f4")


def fbank(mels, high_freq=0, **framing):
    options = kaldi.FbankOptions()
    options.mel_opts.num_bins, options.mel_opts.high_freq = mels, high_freq
    for name, value in (framing | {"dither": 0}).items():
        setattr(options.frame_opts, name, value)
    banks = kaldi.OnlineFbank(options)
    banks.accept_waveform(16000, x.tolist())
    banks.input_finished()
    return np.float32([banks.get_frame(i) for i in range(banks.num_frames_ready)])


bands = librosa.feature.melspectrogram(y=x, sr=16000, n_fft=400, hop_length=160, n_mels=40)
np.savez_compressed(
    Path(__file__).with_name("features.npz"),
    # With an odd hop, librosa does not resample.
    cqt=librosa.cqt(x, sr=16000, hop_length=255, fmin=220, n_bins=30, sparsity=0),
    fbank=fbank(80),
    fbank_mirrored=fbank(23, -400, snip_edges=False, window_type="hamming"),
    mfcc=librosa.feature.mfcc(S=librosa.power_to_db(bands, top_db=40), n_mfcc=13),
    decibels=librosa.power_to_db(x * x, ref=9, top_db=30).astype("f4"),
)
