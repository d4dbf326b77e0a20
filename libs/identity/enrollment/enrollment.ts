import { z } from 'zod';
import {
  Credential,
  Unauthenticated,
  declareStream,
  event,
  id,
  instant,
  type EventOf,
  type Infer,
} from '#libs/contracts';
import { Catalogue, type Aggregate } from '#libs/eventing';
import { DeviceRequest } from '../devices/events';
import { assertSameRequest } from './codes';

/** For this long after a code has expired, its redeemer may still ask for the token again. */
const REPEAT_MS = 60 * 60 * 1000;

const Invitation = z.object({ issuer: Credential, request: DeviceRequest, expiresAt: instant });
export type Invitation = Infer<typeof Invitation>;

const ENROLLMENT_STREAM = declareStream(
  'enrollment-<keyed hash of the code>',
  'It holds one code with which a device enrols.',
  {
    'enrollment.issued': event('A code was issued for the requested device.', Invitation),
    'enrollment.redeemed': event('A device redeemed the code.', { deviceId: id }),
  },
);
export type EnrollmentEvent = EventOf<typeof ENROLLMENT_STREAM>;

export interface Enrollment extends Invitation {
  readonly redeemedBy: string | null;
}

export const enrollments: Aggregate<Enrollment, EnrollmentEvent> = {
  category: 'enrollment',
  foldVersion: 2,
  events: new Catalogue(ENROLLMENT_STREAM),
  evolve: (enrollment, { type, data }) =>
    type === 'enrollment.issued'
      ? { ...data, redeemedBy: null }
      : enrollment && { ...enrollment, redeemedBy: data.deviceId },
};

export function issueEnrollment(
  enrollment: Enrollment | undefined,
  data: Invitation,
): EnrollmentEvent[] {
  if (!enrollment) return [{ type: 'enrollment.issued', data }];
  assertSameRequest(enrollment.request, data.request);
  return [];
}

export function knownEnrollment(enrollment: Enrollment | undefined): Enrollment {
  if (!enrollment) throw new Unauthenticated('This code is not one that this server issued.');
  return enrollment;
}

export function redeemEnrollment(
  enrollment: Enrollment,
  { deviceId, now }: { deviceId: string; now: Date },
): EnrollmentEvent[] {
  const overdueMs = now.getTime() - Date.parse(enrollment.expiresAt);
  if (enrollment.redeemedBy === deviceId && overdueMs < REPEAT_MS) return [];
  if (enrollment.redeemedBy) throw new Unauthenticated('This code was already used.');
  if (overdueMs >= 0) throw new Unauthenticated('This code has expired.');
  return [{ type: 'enrollment.redeemed', data: { deviceId } }];
}
