import { AllStreamPosition, StreamIdentifier } from '@eventstore/db-client/generated/shared_pb';
import fc from 'fast-check';
import { Message, bytesField, numberField } from './protobuf';

it("codes every safe whole number as the client's generated classes do", () =>
  fc.assert(
    fc.property(fc.maxSafeNat(), (value) => {
      const theirs = new AllStreamPosition().setCommitPosition(String(value)).serializeBinary();
      const ours = AllStreamPosition.deserializeBinary(Uint8Array.from(numberField(1, value)));
      expect(new Message(Buffer.from(theirs)).number(1)).toBe(value);
      expect(ours.getCommitPosition()).toBe(String(value));
    }),
  ));

it('codes text of any length and script as they do', () =>
  fc.assert(
    fc.property(fc.string({ unit: 'binary', minLength: 1, size: 'large' }), (text) => {
      const name = new StreamIdentifier().setStreamName(Uint8Array.from(Buffer.from(text)));
      const theirs = Buffer.from(name.serializeBinary());
      expect(bytesField(3, text)).toEqual(theirs);
      expect(new Message(theirs).text(3)).toBe(text);
    }),
  ));
